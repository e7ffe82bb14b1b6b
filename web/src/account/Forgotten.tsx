import { useState } from 'preact/hooks';
import { api, call, useMutation } from '../api';
import { enter } from '../lib/session';
import { CodeBlock, Form, Notice } from '../ui';
import {
  type AccountProps,
  asCookie,
  BackToLogin,
  EmailField,
  Heading,
  linkSecret,
  NewPasswordField,
  Submit,
} from './parts';

function NoPasswords() {
  return (
    <>
      <Heading title="Passwords are turned off">Log in with single sign-on.</Heading>
      <BackToLogin />
    </>
  );
}

export function Forgot({ server }: AccountProps) {
  if (!server.passwords) return <NoPasswords />;
  return (
    <>
      <Heading title="Reset your password">
        {server.mail
          ? 'We will mail you a link that works for an hour.'
          : 'This server sends no mail. Its operator can make you a link with this command:'}
      </Heading>
      {server.mail ? <MailForm /> : <CodeBlock label="Command" text="headgate reset-password EMAIL" />}
      <BackToLogin />
    </>
  );
}

function MailForm() {
  const [email, setEmail] = useState('');
  const [sent, setSent] = useState(false);
  const send = useMutation(async () => {
    await call(api.POST('/v1/password/forgot', { body: { email } }));
    setSent(true);
  });
  if (sent) return <Notice tone="success">If {email} has an account, a link is on its way.</Notice>;
  return (
    <Form mutation={send} fields={['/email']}>
      <EmailField value={email} onChange={setEmail} error={send.errorAt('/email')} />
      <Submit mutation={send}>Send link</Submit>
    </Form>
  );
}

export function Reset({ server }: AccountProps) {
  const [password, setPassword] = useState('');
  const reset = useMutation(async () => {
    await call(api.POST('/v1/password/reset', { params: asCookie, body: { secret: linkSecret(), password } }));
    enter();
  });
  if (!server.passwords) return <NoPasswords />;
  return (
    <>
      <Heading title="Choose a new password">
        This logs you out everywhere else{server.oidc && ', and removes your link to single sign-on'}.
      </Heading>
      <Form mutation={reset} fields={['/password']}>
        <NewPasswordField
          label="New password"
          value={password}
          onChange={setPassword}
          error={reset.errorAt('/password')}
        />
        <Submit mutation={reset}>Set password</Submit>
      </Form>
      <p class="account-links">
        <a href="/forgot">Ask for a new link</a>
      </p>
    </>
  );
}
