import { useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { api, call, useMutation } from '../api';
import { enter } from '../lib/session';
import { Form, TextField } from '../ui';
import { type AccountProps, asCookie, EmailField, Heading, Submit } from './parts';

export function LogIn({ server }: AccountProps) {
  const { next = '/' } = useLocation().query;
  const [email, setEmail] = useState('');
  const [password, setPassword] = useState('');
  const logIn = useMutation(async () => {
    await call(api.POST('/v1/login', { params: asCookie, body: { email, password } }));
    // Whatever follows the origin and a slash stays on this site.
    enter(`${location.origin}/${next.replace(/^\/+/, '')}`);
  });
  return (
    <>
      <Heading title="Log in">Welcome back.</Heading>
      <Form mutation={logIn} fields={['/email']}>
        <EmailField value={email} onChange={setEmail} error={logIn.errorAt('/email')} />
        <TextField
          label="Password"
          type="password"
          autocomplete="current-password"
          required
          value={password}
          onChange={setPassword}
        />
        <Submit mutation={logIn}>Log in</Submit>
      </Form>
      <p class="account-links">
        <a href="/forgot">Forgot your password?</a>
        {server.signup_open && <a href="/signup">Create a team</a>}
      </p>
    </>
  );
}
