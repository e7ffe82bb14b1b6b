import { useEffect, useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { ConfirmRecipient } from '../alerts/ConfirmRecipient';
import { api, call, useQuery } from '../api';
import { Brand } from '../shell/Brand';
import { Loaded } from '../ui';
import './account.css';
import { Forgot, Reset } from './Forgotten';
import { Join } from './Join';
import { LogIn } from './LogIn';
import { linkSecret } from './parts';
import { ProviderFailure } from './provider';
import { SignUp } from './SignUp';

const screens = {
  '/login': LogIn,
  '/signup': SignUp,
  '/forgot': Forgot,
  '/reset': Reset,
  '/join': Join,
  '/confirm': ConfirmRecipient,
};

/** A second link in the same tab changes only the fragment, which loads no page. */
function useLinkSecret() {
  const [secret, setSecret] = useState(linkSecret);
  useEffect(() => {
    const follow = () => setSecret(linkSecret());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return secret;
}

/** The screens for those who are not signed in. */
export default function Account() {
  const { path } = useLocation();
  const Screen = screens[path as keyof typeof screens] ?? LogIn;
  const secret = useLinkSecret();
  const server = useQuery(() => call(api.GET('/v1/server')), []);
  return (
    <main class="account">
      <Brand />
      <div class="card account-card stack">
        <ProviderFailure key={path} />
        <Loaded query={server}>{(offers) => <Screen key={secret} server={offers} />}</Loaded>
      </div>
      <p class="muted small">Rate limits and quotas for your API</p>
    </main>
  );
}
