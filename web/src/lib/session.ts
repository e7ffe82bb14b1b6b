import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { api, call, type Schemas } from '../api';

export interface Session {
  me: Schemas['Identity'];
  /** Editors and owners, unless the team is suspended. The API enforces roles; the UI only hides what would be refused. */
  canEdit: boolean;
  isOwner: boolean;
  /** Asks again who is signed in, as after a change of role. */
  refresh: () => void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('useSession needs a signed-in screen');
  return session;
}

// Scripts cannot see the cookie. This note spares a signed-out visitor a request that must fail.
const signedInNote = 'headgate.signed-in';

export const maybeSignedIn = () => localStorage.getItem(signedInNote) !== null;

export const noteSignIn = () => localStorage.setItem(signedInNote, 'true');

/** Loads a page afresh, so that nothing of the previous member stays in memory. */
export function enter(url = '/') {
  noteSignIn();
  location.assign(url);
}

export function leave(url = '/login') {
  localStorage.removeItem(signedInNote);
  location.assign(url);
}

/** Without an id, it is the team where a login lands. All tabs follow, since they share the cookie. */
export const switchTeam = (id?: string) => call(api.POST('/v1/me/switch', { body: { tenant_id: id } }));

export const myTeams = async () => (await call(api.GET('/v1/me/tenants'))).items;

/** Runs what ends this tab's membership. The server then moves the cookie to another team, if there is one. */
export async function leaveTeam(end: () => Promise<unknown>) {
  const teams = await myTeams();
  await end();
  if (teams.length > 1) enter();
  else leave();
}
