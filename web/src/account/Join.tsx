import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation, useQuery } from '../api';
import { enter } from '../lib/session';
import { Form, Loaded } from '../ui';
import { asCookie, BackToLogin, EmailField, Heading, linkSecret, NewPasswordField, Submit } from './parts';

export function Join() {
  const secret = linkSecret();
  const offer = useQuery(() => call(api.POST('/v1/join/preview', { body: { secret } })), [secret]);
  const unusable = offer.error?.status === 400 || offer.error?.status === 404;
  return (
    <>
      {unusable ? (
        <Heading title="This invitation does not work">{offer.error?.message}.</Heading>
      ) : (
        <Loaded query={offer}>{(data) => <JoinForm offer={data} secret={secret} />}</Loaded>
      )}
      <BackToLogin />
    </>
  );
}

function JoinForm({ offer, secret }: { offer: Schemas['Offer']; secret: string }) {
  const [email, setEmail] = useState(offer.email ?? '');
  const [password, setPassword] = useState('');
  const join = useMutation(async () => {
    await call(api.POST('/v1/join', { params: asCookie, body: { secret, email, password } }));
    enter();
  });
  return (
    <>
      <Heading title={`Join ${offer.tenant}`}>
        {offer.invited_by} has invited you as {offer.role === 'viewer' ? 'a' : 'an'} {offer.role}.
      </Heading>
      <Form mutation={join} fields={['/email', '/password']}>
        <EmailField value={email} onChange={setEmail} readOnly={Boolean(offer.email)} error={join.errorAt('/email')} />
        <NewPasswordField value={password} onChange={setPassword} error={join.errorAt('/password')} />
        <Submit mutation={join}>Join team</Submit>
      </Form>
    </>
  );
}
