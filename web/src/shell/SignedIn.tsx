import { useEffect } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { api, call, refusals, useQuery } from '../api';
import { leave, maybeSignedIn, SessionContext } from '../lib/session';
import { href } from '../lib/url';
import { ErrorState } from '../ui';
import { Screens } from './Screens';
import { Sidebar } from './Sidebar';

const loginUrl = () => href('/login', { next: (location.pathname + location.search).replace(/^\/$/, '') });

export function SignedIn() {
  return maybeSignedIn() ? <Workspace /> : <ToLogin />;
}

function ToLogin() {
  const router = useLocation();
  useEffect(() => router.route(loginUrl(), true), [router]);
  return null;
}

function Workspace() {
  const identity = useQuery(() => call(api.GET('/v1/me')), [], { poll: 30_000 });
  const { data: me, error, refresh } = identity;
  const ended = error?.status === 401;
  useEffect(() => {
    if (ended) leave(loginUrl());
  }, [ended]);
  // A 401 may be about an API key as well, so only /v1/me can say that the sign-in has ended.
  useEffect(() => {
    refusals.addEventListener('refused', refresh);
    return () => refusals.removeEventListener('refused', refresh);
  }, [refresh]);

  if (!me) return error && !ended ? <ErrorState error={error} retry={refresh} /> : null;
  return (
    <SessionContext.Provider value={{ me, refresh, canEdit: me.role !== 'viewer', isOwner: me.role === 'owner' }}>
      <div class="shell">
        <Sidebar />
        <main id="main" tabIndex={-1}>
          <Screens />
        </main>
      </div>
    </SessionContext.Provider>
  );
}
