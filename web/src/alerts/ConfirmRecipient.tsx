import { api, call, useMutation, useQuery } from '../api';
import { Heading, linkSecret, Submit } from '../account/parts';
import { asSentence } from '../lib/format';
import { Form, Loaded } from '../ui';

/** Opening the link confirms nothing, since mail scanners open links too. */
export function ConfirmRecipient() {
  const body = { secret: linkSecret() };
  const link = useQuery(() => call(api.POST('/v1/confirm/preview', { body })), [body.secret]);
  const confirm = useMutation(async () => {
    await call(api.POST('/v1/confirm', { body }));
    link.refresh();
  });
  if (link.error?.status === 400 || link.error?.status === 404) {
    return <Heading title="This link does not work">{asSentence(link.error.message)}.</Heading>;
  }
  return (
    <Loaded query={link}>
      {({ address, tenant, confirmed }) =>
        confirmed ? (
          <Heading title="Confirmed">
            The team “{tenant}” can now send its alerts to {address}. You can close this page.
          </Heading>
        ) : (
          <>
            <Heading title="Get alerts by mail?">
              A team that calls itself “{tenant}” wants to send its alerts to {address}. If you do not know it, close
              this page.
            </Heading>
            <Form mutation={confirm} fields={[]}>
              <Submit mutation={confirm}>Send me its alerts</Submit>
            </Form>
          </>
        )
      }
    </Loaded>
  );
}
