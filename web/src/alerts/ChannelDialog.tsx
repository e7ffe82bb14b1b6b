import { useState } from 'preact/hooks';
import { api, call, current, saveChanges, type Schemas, useMutation } from '../api';
import { Checkbox, FormDialog, reveal, Select, TextField, toast } from '../ui';
import type { Channel } from './lists';

export const channelTypes = { webhook: 'Webhook', slack: 'Slack', email: 'E-mail' };

const typeOptions = (['webhook', 'slack', 'email'] as const).map((value) => ({ value, label: channelTypes[value] }));

const destinations = {
  webhook: {
    label: 'URL',
    placeholder: 'https://example.com/hooks/headgate',
    hint: 'Gets a signed POST for each notice.',
  },
  slack: {
    label: 'Incoming webhook URL',
    placeholder: 'https://hooks.slack.com/services/…',
    hint: 'It is a secret, and is never shown again.',
  },
  email: { label: 'Recipients', placeholder: 'ops@example.com', hint: 'Up to 10 addresses, separated by commas.' },
};

function destinationOf(type: Channel['type'], typed: string) {
  if (type !== 'email') return { url: typed.trim() || undefined };
  return {
    to: typed
      .split(/[,;]/)
      .map((address) => address.trim())
      .filter(Boolean),
  };
}

export const addressOf = (channel: Channel) => channel.url ?? channel.to?.join(', ') ?? '';
const bodyOf = (channel: Channel): Schemas['ChannelFields'] => ({
  name: channel.name,
  statements: channel.statements ?? false,
  ...destinationOf(channel.type, addressOf(channel)),
});

async function saveChannel(opened: Channel, edited: Schemas['ChannelFields']) {
  const path = { id: opened.id };
  await saveChanges({
    opened: bodyOf(opened),
    edited,
    read: () => current(api.GET('/v1/channels/{id}', { params: { path } }), bodyOf),
    write: (body, header) => call(api.PATCH('/v1/channels/{id}', { params: { path, header }, body })),
  });
  toast('Channel saved');
}

async function createChannel(body: Schemas['ChannelFields']) {
  const { secret } = await call(api.POST('/v1/channels', { body }));
  if (!secret) return toast('Channel saved');
  const note = (
    <p class="muted">Your receiver verifies each request with this secret and any Standard Webhooks library.</p>
  );
  reveal({ title: 'Channel created', label: 'Signing secret', secret, note });
}

export function ChannelDialog({
  channel,
  onChange,
  onClose,
}: {
  channel?: Channel;
  onChange: () => void;
  onClose: () => void;
}) {
  const [name, setName] = useState(channel?.name ?? '');
  const [type, setType] = useState(channel?.type ?? 'webhook');
  const [destination, setDestination] = useState(channel ? addressOf(channel) : '');
  const [statements, setStatements] = useState(channel?.statements ?? false);
  const save = useMutation(async () => {
    const body = { name, statements, ...destinationOf(type, destination) };
    await (channel ? saveChannel(channel, body) : createChannel({ ...body, type }));
    onChange();
    onClose();
  });

  const keepsUrl = channel?.type === 'slack';
  return (
    <FormDialog
      title={channel ? 'Edit channel' : 'New channel'}
      submit={channel ? 'Save' : 'Create channel'}
      mutation={save}
      fields={['/name', '/url', '/to']}
      onClose={onClose}
    >
      <TextField
        label="Name"
        required
        placeholder="on-call"
        value={name}
        onChange={setName}
        error={save.errorAt('/name')}
      />
      {!channel && <Select label="Type" options={typeOptions} value={type} onChange={setType} />}
      <TextField
        {...destinations[type]}
        {...(keepsUrl && { hint: 'Leave it empty to keep the present one.' })}
        required={!keepsUrl}
        value={destination}
        onChange={setDestination}
        error={save.errorAt('/url') ?? save.errorAt('/to')}
      />
      <Checkbox
        label="Send final statements"
        hint="One notice for each, about an hour after its cycle ends."
        checked={statements}
        onChange={setStatements}
      />
    </FormDialog>
  );
}
