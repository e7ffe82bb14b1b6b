import { useLocation } from 'preact-iso';
import { api, call, useQuery } from '../api';
import { Brand } from '../shell/Brand';
import { Loaded } from '../ui';
import './account.css';
import { Forgot, Reset } from './Forgotten';
import { Join } from './Join';
import { LogIn } from './LogIn';
import { SignUp } from './SignUp';

const screens = { '/login': LogIn, '/signup': SignUp, '/forgot': Forgot, '/reset': Reset, '/join': Join };

/** The screens for those who are not signed in. */
export default function Account() {
  const Screen = screens[useLocation().path as keyof typeof screens] ?? LogIn;
  const server = useQuery(() => call(api.GET('/v1/server')), []);
  return (
    <main class="account">
      <Brand />
      <div class="card account-card stack">
        <Loaded query={server}>{(offers) => <Screen server={offers} />}</Loaded>
      </div>
      <p class="muted small">Rate limits and quotas for your API</p>
    </main>
  );
}
