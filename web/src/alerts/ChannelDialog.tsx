import { useState } from 'preact/hooks';
import { api, call, current, saveChanges, type Schemas, useMutation } from '../api';
import { Checkbox, type FieldError, FormDialog, reveal, Select, TextField, toast } from '../ui';
import { channelTypes, type Place, type PlaceField } from './channelTypes';
import type { Channel } from './lists';

const typeOptions = Object.entries(channelTypes).map(([value, { label }]) => ({
  value: value as Channel['type'],
  label,
}));

/** What is typed in each field. Null clears a value that is never shown, and empty text keeps it. */
type Typed = Partial<Record<Place, string | null>>;

const addressesIn = (text: string) =>
  text
    .split(/[,;]/)
    .map((address) => address.trim())
    .filter(Boolean);

function destinationOf(type: Channel['type'], typed: Typed) {
  const body: Schemas['ChannelFields'] = {};
  for (const { name } of channelTypes[type].fields) {
    const text = typed[name];
    if (name === 'to') body.to = addressesIn(text ?? '');
    else body[name] = text === null ? '' : text?.trim() || undefined;
  }
  return body;
}

export const addressOf = (channel: Channel) => channel.url ?? channel.to?.join(', ') ?? '';
const typedOf = (channel?: Channel): Typed => ({ url: channel?.url, to: channel?.to?.join(', ') });
const bodyOf = (channel: Channel): Schemas['ChannelFields'] => ({
  name: channel.name,
  statements: channel.statements ?? false,
  ...destinationOf(channel.type, typedOf(channel)),
});

interface PlaceInputProps {
  field: PlaceField;
  /** It has a value that is never shown. */
  hidden: boolean;
  value?: string | null;
  error?: FieldError;
  onChange: (value: string | null) => void;
}

function PlaceInput({ field, hidden, value, error, onChange }: PlaceInputProps) {
  return (
    <>
      <TextField
        label={field.label}
        placeholder={hidden ? undefined : field.placeholder}
        hint={hidden ? 'Leave it empty to keep the present one.' : field.hint}
        required={!hidden && !field.clear}
        disabled={value === null}
        spellcheck={false}
        autocapitalize="off"
        value={value ?? ''}
        onChange={onChange}
        error={error}
      />
      {hidden && field.clear && (
        <Checkbox label={field.clear} checked={value === null} onChange={(cleared) => onChange(cleared ? null : '')} />
      )}
    </>
  );
}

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
  const [typed, setTyped] = useState(typedOf(channel));
  const [statements, setStatements] = useState(channel?.statements ?? false);
  const save = useMutation(async () => {
    const body = { name, statements, ...destinationOf(type, typed) };
    await (channel ? saveChannel(channel, body) : createChannel({ ...body, type }));
    onChange();
    onClose();
  });

  // A URL that was typed for a chat service must not become where PagerDuty's key is sent.
  const chooseType = (chosen: Channel['type']) => {
    if (chosen === 'pagerduty') setTyped({});
    setType(chosen);
  };
  const { fields } = channelTypes[type];
  return (
    <FormDialog
      title={channel ? 'Edit channel' : 'New channel'}
      submit={channel ? 'Save' : 'Create channel'}
      mutation={save}
      fields={['/name', ...fields.map((field) => `/${field.name}`)]}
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
      {!channel && <Select label="Type" options={typeOptions} value={type} onChange={chooseType} />}
      {fields.map((field) => (
        <PlaceInput
          key={field.name}
          field={field}
          hidden={channel?.hidden?.some((name) => name === field.name) ?? false}
          value={typed[field.name]}
          onChange={(value) => setTyped({ ...typed, [field.name]: value })}
          error={save.errorAt(`/${field.name}`)}
        />
      ))}
      <Checkbox
        label="Send final statements"
        hint="One notice for each, about an hour after its cycle ends."
        checked={statements}
        onChange={setStatements}
      />
    </FormDialog>
  );
}
