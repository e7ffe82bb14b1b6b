import { useEffect, useRef } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { api, call, pinTenant, refusals, type Schemas, useQuery } from '../api';
import { drafts } from '../lib/drafts';
import { enter, leave, maybeSignedIn, SessionContext, switchTeam } from '../lib/session';
import { href } from '../lib/url';
import { ErrorState, toast } from '../ui';
import { OtherTeam, SignInAgain } from './Interruptions';
import { Screens } from './Screens';
import { Sidebar } from './Sidebar';
import { Suspension } from './Suspension';

const loginUrl = () => href('/login', { next: (location.pathname + location.search).replace(/^\/$/, '') });

// The toast has to outlast the loading of the other team's page.
const movedNote = 'headgate.moved';

/** A sign-in that was removed from one team still opens the person's others. */
function moveOn() {
  switchTeam().then(
    () => {
      sessionStorage.setItem(movedNote, 'true');
      enter();
    },
    () => leave(loginUrl()),
  );
}

function useMovedToast(team: string | undefined) {
  useEffect(() => {
    if (!team || !sessionStorage.getItem(movedNote)) return;
    sessionStorage.removeItem(movedNote);
    toast(`You are no longer in the team that was open. This is ${team}.`, 'danger');
  }, [team]);
}

export function SignedIn() {
  // Asked once: logging out in another tab must not take this one's drafts away.
  return useRef(maybeSignedIn()).current ? <Workspace /> : <ToLogin />;
}

function ToLogin() {
  const router = useLocation();
  useEffect(() => router.route(loginUrl(), true), [router]);
  return null;
}

/** Who is signed in, for as long as that is a member of the team with which this tab began. */
function useFirstTeam(signedIn: Schemas['Identity'] | undefined) {
  const me = useRef(signedIn);
  if (signedIn && pinTenant(signedIn.tenant.id) === signedIn.tenant.id) me.current = signedIn;
  return me.current;
}

function Workspace() {
  const identity = useQuery(() => call(api.GET('/v1/me')), [], { poll: 30_000 });
  const { data: signedIn, error, refresh } = identity;
  const me = useFirstTeam(signedIn);
  useMovedToast(me?.tenant.name);
  const ended = error?.status === 401;
  const hasWork = ended && (drafts.size > 0 || document.querySelector('dialog[open]') !== null);
  useEffect(() => {
    if (ended && !(me && hasWork)) moveOn();
  }, [ended, me, hasWork]);

  // A 401 may be about an API key as well, so only /v1/me can say that the sign-in has ended.
  useEffect(() => {
    refusals.addEventListener('refused', refresh);
    return () => refusals.removeEventListener('refused', refresh);
  }, [refresh]);

  // Coming back to this tab shows at once whether another has logged in or switched teams.
  useEffect(() => {
    addEventListener('focus', refresh);
    return () => removeEventListener('focus', refresh);
  }, [refresh]);

  if (!me) return error && !ended ? <ErrorState error={error} retry={refresh} /> : null;
  return (
    <SessionContext.Provider
      value={{ me, refresh, canEdit: me.role !== 'viewer' && !me.tenant.suspended, isOwner: me.role === 'owner' }}
    >
      <div class="shell">
        <Sidebar />
        <main id="main" tabIndex={-1}>
          <Suspension />
          <Screens />
        </main>
      </div>
      {hasWork && <SignInAgain me={me} onDone={refresh} onClose={moveOn} />}
      {!ended && signedIn && signedIn.tenant.id !== me.tenant.id && (
        <OtherTeam mine={me} now={signedIn} retry={refresh} />
      )}
    </SessionContext.Provider>
  );
}
