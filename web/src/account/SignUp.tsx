import { useState } from 'preact/hooks';
import { api, call, useMutation } from '../api';
import { enter } from '../lib/session';
import { Form, TextField } from '../ui';
import { type AccountProps, asCookie, BackToLogin, EmailField, Heading, NewPasswordField, Submit } from './parts';

export function SignUp({ server }: AccountProps) {
  return (
    <>
      {server.signup_open ? (
        <SignUpForm />
      ) : (
        <Heading title="Sign-up is closed">Ask an owner of your team for an invitation link.</Heading>
      )}
      <BackToLogin />
    </>
  );
}

function SignUpForm() {
  const [tenant, setTenant] = useState('');
  const [email, setEmail] = useState('');
  const [password, setPassword] = useState('');
  const signUp = useMutation(async () => {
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
        <EmailField value={email} onChange={setEmail} error={signUp.errorAt('/email')} />
        <NewPasswordField value={password} onChange={setPassword} error={signUp.errorAt('/password')} />
        <Submit mutation={signUp}>Create team</Submit>
      </Form>
    </>
  );
}
