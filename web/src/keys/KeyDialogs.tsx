import { useState } from 'preact/hooks';
import { api, call, current, type Mutation, saveChanges, type Schemas, useMutation } from '../api';
import { curlCheck } from '../lib/curl';
import { hourOptions } from '../lib/typed';
import { rememberName } from '../shared/links';
import { PlanSelect } from '../shared/PlanSelect';
import {
  afterWarnings,
  Checkbox,
  CodeBlock,
  Confirm,
  FormDialog,
  reveal,
  Select,
  TextField,
  TimeField,
  toast,
} from '../ui';

type Key = Schemas['Key'];

interface Callbacks {
  onChange: () => void;
  onClose: () => void;
}

const pointers = ['/name', '/plan', '/owner', '/expires_at'];

function draftOf(key: Partial<Key>) {
  return {
    name: key.name ?? '',
    plan: key.plan ?? '',
    owner: key.owner === key.id ? '' : (key.owner ?? ''),
    expires: key.expires_at,
    reportsLoad: key.reports_load ?? false,
  };
}

type Draft = ReturnType<typeof draftOf>;

function bodyOf({ name, plan, owner, expires, reportsLoad }: Draft): Schemas['KeyFields'] {
  return {
    name,
    plan,
    owner: owner.trim() || null,
    expires_at: expires ?? null,
    reports_load: reportsLoad,
  };
}

function KeyFields({ draft, setDraft, save }: { draft: Draft; setDraft: (draft: Draft) => void; save: Mutation }) {
  const bind = (field: 'name' | 'plan' | 'owner') => ({
    value: draft[field],
    onChange: (value: string) => setDraft({ ...draft, [field]: value }),
    error: save.errorAt(`/${field}`),
  });
  return (
    <>
      <TextField label="Name" required placeholder="production" {...bind('name')} />
      <PlanSelect
        none={draft.owner.trim() ? 'The owner’s plan' : 'Choose a plan'}
        required={!draft.owner.trim()}
        {...bind('plan')}
      />
      <TextField
        label="Owner"
        hint="Optional. One of your customers. Keys of one owner share their counters."
        {...bind('owner')}
      />
      <TimeField
        label="Expires"
        hint="Optional. In your time zone."
        value={draft.expires}
        onChange={(expires) => setDraft({ ...draft, expires })}
        error={save.errorAt('/expires_at')}
      />
      <Checkbox
        label="May report load"
        hint="For adaptive rules: this key can lower the limits of its whole plan."
        checked={draft.reportsLoad}
        onChange={(reportsLoad) => setDraft({ ...draft, reportsLoad })}
      />
    </>
  );
}

function revealKey(title: string, secret: string) {
  const note = (
    <div class="stack tight">
      <h3>Try it</h3>
      <CodeBlock label="A check with curl" text={curlCheck(secret)} />
    </div>
  );
  reveal({ title, secret, note });
}

export function CreateKey({ plan, owner, onChange, onClose }: Callbacks & { plan?: string; owner?: string }) {
  const [draft, setDraft] = useState(draftOf({ plan, owner }));
  const save = useMutation(async () => {
    const send = (query: object) => call(api.POST('/v1/keys', { params: { query }, body: bodyOf(draft) }));
    // Only an owner can give cause for a warning.
    revealKey('Key created', (await (draft.owner.trim() ? afterWarnings(send, 'Create anyway') : send({}))).secret);
    onChange();
    onClose();
  });
  return (
    <FormDialog title="New key" submit="Create key" mutation={save} fields={pointers} onClose={onClose}>
      <KeyFields draft={draft} setDraft={setDraft} save={save} />
    </FormDialog>
  );
}

export function EditKey({ of, onChange, onClose }: Callbacks & { of: Key }) {
  const [opened] = useState(draftOf(of));
  const [draft, setDraft] = useState(opened);
  const save = useMutation(async () => {
    const path = { id: of.id };
    const saved = await saveChanges({
      opened: bodyOf(opened),
      edited: bodyOf(draft),
      read: () => current(api.GET('/v1/keys/{id}', { params: { path } }), (key) => bodyOf(draftOf(key))),
      write: (body, header) =>
        afterWarnings((query) => call(api.PATCH('/v1/keys/{id}', { params: { path, header, query }, body }))),
    });
    rememberName(saved);
    toast('Key saved');
    onChange();
    onClose();
  });
  return (
    <FormDialog title="Edit key" submit="Save" mutation={save} fields={pointers} onClose={onClose}>
      <KeyFields draft={draft} setDraft={setDraft} save={save} />
    </FormDialog>
  );
}

const graces = [{ value: '0', label: 'No time: it stops at once' }, ...hourOptions];

export function RotateKey({ of, onChange, onClose }: Callbacks & { of: Key }) {
  const [hours, setHours] = useState('1');
  const rotate = useMutation(async () => {
    const request = { params: { path: { id: of.id } }, body: { grace: `${hours}h` } };
    revealKey('Key rotated', (await call(api.POST('/v1/keys/{id}/rotate', request))).secret);
    onChange();
    onClose();
  });
  return (
    <FormDialog title="Rotate key" submit="Rotate key" mutation={rotate} onClose={onClose}>
      <p>
        <strong>{of.name}</strong> gets a new secret. Its counters and usage stay.
      </p>
      <Select
        label="The old secret works for"
        hint="Leave time to deploy the new one, unless the old one has leaked."
        options={graces}
        value={hours}
        onChange={setHours}
      />
    </FormDialog>
  );
}

export function RevokeKey({ of, onChange, onClose }: Callbacks & { of: Key }) {
  const revoke = async () => {
    await call(api.DELETE('/v1/keys/{id}', { params: { path: { id: of.id } } }));
    toast('Key revoked');
    onChange();
  };
  return (
    <Confirm title="Revoke key" confirm="Revoke key" action={revoke} onClose={onClose}>
      <p>
        Checks with <strong>{of.name}</strong> will be refused within a second. This cannot be undone.
      </p>
    </Confirm>
  );
}
