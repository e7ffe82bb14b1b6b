import { useState } from 'preact/hooks';
import { PasswordField } from '../account/parts';
import { api, call, type Schemas, useMutation } from '../api';
import { Button, Card, FormDialog, toast } from '../ui';

interface SingleSignOnProps {
  server: Schemas['Server'];
  account: Schemas['Account'];
  onChange: () => void;
}

export function SingleSignOn({ server, account, onChange }: SingleSignOnProps) {
  const [asking, setAsking] = useState(false);
  const { linked, has_password, provider_email } = account;
  const description = linked
    ? `You can log in through the provider${provider_email ? ` as ${provider_email}` : ''}.`
    : 'Link your account to log in through the provider, with all your teams.';
  // Unlinking must leave a way in.
  const mayChange = has_password && (server.passwords || !linked);
  const button = <Button onClick={() => setAsking(true)}>{linked ? 'Unlink' : 'Link account'}</Button>;
  return (
    <>
      <Card title="Single sign-on" description={description} actions={mayChange && button} />
      {asking && <LinkDialog linked={linked} onChange={onChange} onClose={() => setAsking(false)} />}
    </>
  );
}

function LinkDialog({ linked, onChange, onClose }: { linked: boolean; onChange: () => void; onClose: () => void }) {
  const [password, setPassword] = useState('');
  const change = useMutation(async () => {
    if (!linked) return location.assign((await call(api.POST('/v1/me/link', { body: { password } }))).url);
    await call(api.POST('/v1/me/unlink', { body: { password } }));
    toast('Account unlinked');
    onChange();
    onClose();
  });
  return (
    <FormDialog
      title={linked ? 'Unlink single sign-on?' : 'Link single sign-on'}
      submit={linked ? 'Unlink' : 'Continue'}
      mutation={change}
      fields={['/password']}
      onClose={onClose}
    >
      <p>
        {linked
          ? 'Only your password will open this account, and you are logged out everywhere else.'
          : 'You will sign in at the provider next. Whoever signs in there can open this account from then on.'}
      </p>
      <PasswordField
        label="Your password"
        value={password}
        onChange={setPassword}
        error={change.errorAt('/password')}
      />
    </FormDialog>
  );
}
