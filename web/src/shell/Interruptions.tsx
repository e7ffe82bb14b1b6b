import { useState } from 'preact/hooks';
import { asCookie, EmailField, PasswordField } from '../account/parts';
import { api, call, type Schemas, useMutation, useQuery } from '../api';
import { enter, noteSignIn, switchTeam } from '../lib/session';
import { Button, Dialog, FormDialog, Notice } from '../ui';

interface SignInAgainProps {
  me: Schemas['Identity'];
  onDone: () => void;
  onClose: () => void;
}

/** Stays on top of the page, so that whatever is being edited there stays. */
export function SignInAgain({ me, onDone, onClose }: SignInAgainProps) {
  const server = useQuery(() => call(api.GET('/v1/server')), []);
  const { passwords = true, oidc = false } = server.data ?? {};
  const [email, setEmail] = useState(me.name);
  const [password, setPassword] = useState('');
  const logIn = useMutation(async () => {
    const body = { email, password, tenant_id: me.tenant.id };
    await (passwords ? call(api.POST('/v1/login', { params: asCookie, body })) : switchTeam(me.tenant.id));
    noteSignIn();
    onDone();
  });
  return (
    <FormDialog
      title="Your sign-in has ended"
      submit={passwords ? 'Log in' : 'I have logged in'}
      mutation={logIn}
      onClose={onClose}
    >
      <p>Your changes are still here, and are not saved. Log in, then save them.</p>
      {oidc && (
        <p>
          For single sign-on,{' '}
          <a href="/login" target="_blank">
            log in in another tab
          </a>{' '}
          and come back to this one.
        </p>
      )}
      {passwords && (
        <>
          <EmailField value={email} onChange={setEmail} />
          <PasswordField autofocus value={password} onChange={setPassword} />
        </>
      )}
    </FormDialog>
  );
}

interface OtherTeamProps {
  mine: Schemas['Identity'];
  now: Schemas['Identity'];
  retry: () => void;
}

export function OtherTeam({ mine, now, retry }: OtherTeamProps) {
  const [dismissed, setDismissed] = useState<unknown>();
  const stay = useMutation(() => switchTeam(mine.tenant.id).then(retry));
  if (dismissed === now) return null;
  return (
    <Dialog title="You have signed in to another team" onClose={() => setDismissed(now)}>
      {stay.error && <Notice tone="danger">{stay.error.message}</Notice>}
      <p>
        This tab shows <strong>{mine.tenant.name}</strong>, but another tab has since gone to{' '}
        <strong>{now.tenant.name}</strong> as {now.name}. Nothing that you did here since then was saved.
        {now.name !== mine.name && ` To go on here, first log in as ${mine.name} in that tab.`}
      </p>
      <div class="dialog-actions">
        <Button pending={stay.pending} onClick={() => stay.run()}>
          Stay in this team
        </Button>
        <Button variant="primary" onClick={() => enter()}>
          Go to that team
        </Button>
      </div>
    </Dialog>
  );
}
