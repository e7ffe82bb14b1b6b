import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation } from '../api';
import { enter, noteSignIn } from '../lib/session';
import { Button, Dialog, FormDialog, TextField } from '../ui';

/** Asks for the password on top of the page, so that whatever is being edited there stays. */
export function SignInAgain({ email, onDone, onClose }: { email: string; onDone: () => void; onClose: () => void }) {
  const [address, setAddress] = useState(email);
  const [password, setPassword] = useState('');
  const logIn = useMutation(async () => {
    await call(api.POST('/v1/login', { params: { query: { cookie: true } }, body: { email: address, password } }));
    noteSignIn();
    onDone();
  });
  return (
    <FormDialog title="Your sign-in has ended" submit="Log in" mutation={logIn} onClose={onClose}>
      <p>Your changes are still here, and are not saved. Log in, then save them.</p>
      <TextField label="Email" autocomplete="username" required value={address} onChange={setAddress} />
      <TextField
        label="Password"
        type="password"
        autocomplete="current-password"
        required
        autofocus
        value={password}
        onChange={setPassword}
      />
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
  if (dismissed === now) return null;
  return (
    <Dialog title="You have signed in to another team" onClose={() => setDismissed(now)}>
      <p>
        This tab shows <strong>{mine.tenant.name}</strong>, but in another tab you have since signed in to{' '}
        <strong>{now.tenant.name}</strong> as {now.name}. Nothing that you did here since then was saved. To go on here,
        sign in to {mine.tenant.name} again in that tab.
      </p>
      <div class="dialog-actions">
        <Button onClick={retry}>I have signed in again</Button>
        <Button variant="primary" onClick={() => enter()}>
          Go to {now.tenant.name}
        </Button>
      </div>
    </Dialog>
  );
}
