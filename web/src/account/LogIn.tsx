import { useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { api, call, useMutation } from '../api';
import { enter } from '../lib/session';
import { Form } from '../ui';
import { type AccountProps, asCookie, EmailField, Heading, PasswordField, Submit, WaysIn } from './parts';

export function LogIn({ server }: AccountProps) {
  const { next = '/' } = useLocation().query;
  // Whatever follows the origin and a slash stays on this site.
  const target = new URL(`${location.origin}/${next.replace(/^\/+/, '')}`);
  return (
    <>
      <Heading title="Log in">Welcome back.</Heading>
      <WaysIn server={server} request={{ next: target.pathname + target.search }}>
        <PasswordForm next={target.href} />
      </WaysIn>
      <p class="account-links">
        {server.passwords && <a href="/forgot">Forgot your password?</a>}
        {server.signup_open && <a href="/signup">Create a team</a>}
      </p>
    </>
  );
}

function PasswordForm({ next }: { next: string }) {
  const [email, setEmail] = useState('');
  const [password, setPassword] = useState('');
  const logIn = useMutation(async () => {
    await call(api.POST('/v1/login', { params: asCookie, body: { email, password } }));
    enter(next);
  });
  return (
    <Form mutation={logIn} fields={['/email']}>
      <EmailField value={email} onChange={setEmail} error={logIn.errorAt('/email')} />
      <PasswordField value={password} onChange={setPassword} />
      <Submit mutation={logIn}>Log in</Submit>
    </Form>
  );
}
