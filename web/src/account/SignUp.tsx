import { useState } from 'preact/hooks';
import { api, call, useMutation } from '../api';
import { enter } from '../lib/session';
import { Button, Form, TextField } from '../ui';
import { type AccountProps, asCookie, BackToLogin, EmailField, Heading, NewPasswordField, Submit } from './parts';
import { goToProvider } from './provider';

export function SignUp({ server }: AccountProps) {
  return (
    <>
      {server.signup_open ? (
        <SignUpForm server={server} />
      ) : (
        <Heading title="Sign-up is closed">Ask an owner of your team for an invitation link.</Heading>
      )}
      <BackToLogin />
    </>
  );
}

function SignUpForm({ server }: AccountProps) {
  const [withPassword, setWithPassword] = useState(!server.oidc);
  const [tenant, setTenant] = useState('');
  const [email, setEmail] = useState('');
  const [password, setPassword] = useState('');
  const signUp = useMutation(async () => {
    if (!withPassword) return goToProvider({ tenant, next: '/start' });
    await call(api.POST('/v1/signup', { params: asCookie, body: { tenant, email, password } }));
    enter('/start');
  });
  return (
    <>
      <Heading title="Create your team">Then three steps lead to your first rate limit.</Heading>
      <Form mutation={signUp} fields={['/tenant', '/email', '/password']}>
        <TextField
          label="Team name"
          autocomplete="organization"
          required
          value={tenant}
          onChange={setTenant}
          error={signUp.errorAt('/tenant')}
        />
        {withPassword && (
          <>
            <EmailField value={email} onChange={setEmail} error={signUp.errorAt('/email')} />
            <NewPasswordField value={password} onChange={setPassword} error={signUp.errorAt('/password')} />
          </>
        )}
        <Submit mutation={signUp}>{withPassword ? 'Create team' : 'Continue with single sign-on'}</Submit>
        {server.oidc && server.passwords && (
          <Button onClick={() => setWithPassword(!withPassword)}>
            {withPassword ? 'Use single sign-on instead' : 'Use a password instead'}
          </Button>
        )}
      </Form>
    </>
  );
}
