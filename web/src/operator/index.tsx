import { useEffect, useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { refusals } from '../api';
import { Brand } from '../shell/Brand';
import { Badge, Button, Tabs } from '../ui';
import './operator.css';
import { storedToken, storeToken, TokenContext } from './session';
import { Status } from './Status';
import { TenantPage } from './TenantPage';
import { Tenants } from './Tenants';
import { Unlock } from './Unlock';

const tabs = [
  { href: '/operator', label: 'Tenants' },
  { href: '/operator/status', label: 'Status' },
];

function Screen({ path }: { path: string }) {
  const [, , part, id] = path.split('/');
  if (part === 'status') return <Status />;
  return part === 'tenants' && id ? <TenantPage key={id} id={id} /> : <Tenants />;
}

/** The console of whoever runs the server. It has nothing to do with any member's sign-in. */
export default function Operator() {
  const { path } = useLocation();
  const [token, setToken] = useState(storedToken);
  useEffect(() => storeToken(token), [token]);
  // Polling with a token that has been replaced would soon have this address throttled.
  useEffect(() => {
    const lock = () => setToken(undefined);
    refusals.addEventListener('refused', lock);
    return () => refusals.removeEventListener('refused', lock);
  }, []);
  if (!token) return <Unlock onOpen={setToken} />;
  return (
    <TokenContext.Provider value={token}>
      <div class="console">
        <header class="row">
          <Brand />
          <div class="grow">
            <Badge tone="accent">Operator</Badge>
          </div>
          <Button variant="ghost" icon="logout" onClick={() => setToken(undefined)}>
            Lock
          </Button>
        </header>
        <Tabs label="Console" tabs={tabs} current={path === '/operator/status' ? path : '/operator'} />
        <main>
          <Screen path={path} />
        </main>
      </div>
    </TokenContext.Provider>
  );
}
