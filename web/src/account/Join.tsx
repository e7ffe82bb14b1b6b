import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation, useQuery } from '../api';
import { enter, maybeSignedIn } from '../lib/session';
import { Button, Form, Loaded } from '../ui';
import {
  type AccountProps,
  asCookie,
  BackToLogin,
  EmailField,
  Heading,
  linkSecret,
  NewPasswordField,
  Submit,
  WaysIn,
} from './parts';

interface OfferProps {
  offer: Schemas['Offer'];
  secret: string;
}

/** The address of whoever is signed in. Without one, the invitation can still be used in the other ways. */
const signedInAs = async () => (maybeSignedIn() ? (await api.GET('/v1/me')).data?.name : undefined);

export function Join({ server }: AccountProps) {
  const secret = linkSecret();
  const invitation = useQuery(
    () => Promise.all([call(api.POST('/v1/join/preview', { body: { secret } })), signedInAs()]),
    [secret],
  );
  const unusable = invitation.error?.status === 400 || invitation.error?.status === 404;
  return (
    <>
      {unusable ? (
        <Heading title="This invitation does not work">{invitation.error?.message}.</Heading>
      ) : (
        <Loaded query={invitation}>{([offer, me]) => <Offer {...{ server, offer, secret, me }} />}</Loaded>
      )}
      <BackToLogin />
    </>
  );
}

function Offer({ server, offer, secret, me }: AccountProps & OfferProps & { me?: string }) {
  const mayBeForMe = me !== undefined && (offer.email ?? me) === me;
  const [asMe, setAsMe] = useState(mayBeForMe);
  const inviter = offer.invited_by === 'operator' ? 'This server’s operator' : offer.invited_by;
  const accept = useMutation(async () => {
    await call(api.POST('/v1/me/join', { body: { secret } }));
    enter();
  });
  return (
    <>
      <Heading title={`Join ${offer.tenant}`}>
        {inviter} has invited you as {offer.role === 'viewer' ? 'a' : 'an'} {offer.role}.
      </Heading>
      {asMe ? (
        <Form mutation={accept}>
          <p class="wrap-anywhere">
            You are signed in as <strong>{me}</strong>. Your other teams stay as they are.
          </p>
          <Submit mutation={accept}>Join with this account</Submit>
          <Button onClick={() => setAsMe(false)}>Use another account</Button>
        </Form>
      ) : (
        <WaysIn server={server} request={{ secret }}>
          <PasswordForm offer={offer} secret={secret} />
        </WaysIn>
      )}
    </>
  );
}

function PasswordForm({ offer, secret }: OfferProps) {
  const [email, setEmail] = useState(offer.email ?? '');
  const [password, setPassword] = useState('');
  const join = useMutation(async () => {
    await call(api.POST('/v1/join', { params: asCookie, body: { secret, email, password } }));
    enter();
  });
  return (
    <Form mutation={join} fields={['/email', '/password']}>
      <EmailField value={email} onChange={setEmail} readOnly={Boolean(offer.email)} error={join.errorAt('/email')} />
      <NewPasswordField
        hint="Your own if you have an account here. Otherwise choose one of at least 8 characters."
        value={password}
        onChange={setPassword}
        error={join.errorAt('/password')}
      />
      <Submit mutation={join}>Join team</Submit>
    </Form>
  );
}
