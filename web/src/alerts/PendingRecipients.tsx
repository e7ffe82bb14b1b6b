import { api, call, useMutation } from '../api';
import { useSession } from '../lib/session';
import { Button, Notice, toast } from '../ui';
import type { Channel } from './lists';

interface Props {
  channel: Channel;
  onChange: () => void;
}

export function PendingRecipients({ channel, onChange }: Props) {
  return (
    <>
      {channel.pending?.map((recipient) => (
        <PendingRecipient key={recipient.address} {...{ channel, recipient, onChange }} />
      ))}
    </>
  );
}

function PendingRecipient({
  channel,
  recipient,
  onChange,
}: Props & { recipient: NonNullable<Channel['pending']>[number] }) {
  const { canEdit } = useSession();
  const { address } = recipient;
  const ask = useMutation(async () => {
    const params = { path: { id: channel.id } };
    const { pending } = await call(api.POST('/v1/channels/{id}/confirmations', { params, body: { address } }));
    if (!pending?.find((other) => other.address === address)?.error) toast(`Link sent to ${address}`);
    onChange();
  });
  const error = ask.error?.message ?? recipient.error;
  return (
    <Notice tone="warning">
      <div class="row">
        <span class="grow">
          <strong>{address}</strong> gets nothing until they confirm.{' '}
          {error
            ? `The latest link was not mailed: ${error}.`
            : recipient.asked_at
              ? 'They have been mailed a link.'
              : 'They have not been mailed a link.'}
        </span>
        {canEdit && (
          <Button small pending={ask.pending} onClick={() => ask.run()}>
            {recipient.asked_at ? 'Send again' : 'Send link'}
          </Button>
        )}
      </div>
    </Notice>
  );
}
