import type { ComponentChildren } from 'preact';
import { type Mutation, type Schemas, useMutation } from '../api';
import { Button, type FieldError, Form, TextField, useTitle } from '../ui';
import { goToProvider } from './provider';

export interface AccountProps {
  server: Schemas['Server'];
}

/** Asks for the HttpOnly cookie in place of a token. */
export const asCookie = { query: { cookie: true } };

/** The secret of a link is in its fragment, which browsers do not send to any server's log. */
export const linkSecret = () => location.hash.slice(1);

export function Heading({ title, children }: { title: string; children: ComponentChildren }) {
  useTitle(title);
  return (
    <div class="stack tight">
      <h1>{title}</h1>
      <p class="muted">{children}</p>
    </div>
  );
}

interface InputProps {
  value: string;
  onChange: (value: string) => void;
  error?: FieldError;
}

export function EmailField(props: InputProps & { readOnly?: boolean }) {
  return (
    <TextField
      label="Email"
      inputMode="email"
      autocomplete="username"
      autocapitalize="off"
      spellcheck={false}
      required
      {...props}
    />
  );
}

type PasswordProps = InputProps & { label?: string; hint?: string; autofocus?: boolean };

export function PasswordField({ label = 'Password', ...props }: PasswordProps) {
  return <TextField label={label} type="password" autocomplete="current-password" required {...props} />;
}

export function NewPasswordField({ label = 'Password', ...props }: PasswordProps) {
  return (
    <TextField
      label={label}
      type="password"
      autocomplete="new-password"
      hint="At least 8 characters."
      required
      {...props}
    />
  );
}

export function Submit({ mutation, children }: { mutation: Mutation; children: string }) {
  return (
    <Button type="submit" variant="primary" pending={mutation.pending}>
      {children}
    </Button>
  );
}

interface WaysInProps extends AccountProps {
  request: Schemas['ProviderRequest'];
  /** The form for a password. */
  children: ComponentChildren;
}

/** Offers the provider, a password or both, as the server does. */
export function WaysIn({ server, request, children }: WaysInProps) {
  const go = useMutation(() => goToProvider(request));
  return (
    <>
      {server.oidc && (
        <Form mutation={go}>
          <Submit mutation={go}>Continue with single sign-on</Submit>
        </Form>
      )}
      {server.oidc && server.passwords && <p class="account-or">or</p>}
      {server.passwords && children}
    </>
  );
}

export function BackToLogin() {
  return (
    <p class="account-links">
      <a href="/login">Back to login</a>
    </p>
  );
}
