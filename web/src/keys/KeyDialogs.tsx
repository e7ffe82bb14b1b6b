import { useState } from 'preact/hooks';
import { api, call, type Mutation, type Schemas, useMutation } from '../api';
import { curlCheck } from '../lib/curl';
import { fromLocalInput, hourOptions, toLocalInput } from '../lib/typed';
import { touched } from '../lib/values';
import { rememberName } from '../shared/links';
import { PlanSelect } from '../shared/PlanSelect';
import { Checkbox, CodeBlock, Confirm, FormDialog, SecretDialog, Select, TextField, toast } from '../ui';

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
    expires: toLocalInput(key.expires_at),
    reportsLoad: key.reports_load ?? false,
  };
}

type Draft = ReturnType<typeof draftOf>;

function bodyOf({ name, plan, owner, expires, reportsLoad }: Draft): Schemas['KeyFields'] {
  return {
    name,
    plan,
    owner: owner.trim() || null,
    expires_at: fromLocalInput(expires) ?? null,
    reports_load: reportsLoad,
  };
}

function KeyFields({ draft, setDraft, save }: { draft: Draft; setDraft: (draft: Draft) => void; save: Mutation }) {
  const bind = (field: Exclude<keyof Draft, 'reportsLoad'>, pointer = `/${field}`) => ({
    value: draft[field],
    onChange: (value: string) => setDraft({ ...draft, [field]: value }),
    error: save.errorAt(pointer),
  });
  return (
    <>
      <TextField label="Name" required placeholder="production" {...bind('name')} />
      <PlanSelect none="Choose a plan" required {...bind('plan')} />
      <TextField
        label="Owner"
        hint="Optional. One of your customers. Keys of one owner share their counters."
        {...bind('owner')}
      />
      <TextField
        label="Expires"
        type="datetime-local"
        hint="Optional. In your time zone."
        {...bind('expires', '/expires_at')}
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

function IssuedSecret({ title, secret, onClose }: { title: string; secret: string; onClose: () => void }) {
  return (
    <SecretDialog title={title} secret={secret} onClose={onClose}>
      <div class="stack tight">
        <h3>Try it</h3>
        <CodeBlock label="A check with curl" text={curlCheck(secret)} />
      </div>
    </SecretDialog>
  );
}

export function CreateKey({ plan, owner, onChange, onClose }: Callbacks & { plan?: string; owner?: string }) {
  const [draft, setDraft] = useState(draftOf({ plan, owner }));
  const [secret, setSecret] = useState<string>();
  const save = useMutation(async () => {
    setSecret((await call(api.POST('/v1/keys', { body: bodyOf(draft) }))).secret);
    onChange();
  });
  if (secret) return <IssuedSecret title="Key created" secret={secret} onClose={onClose} />;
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
    const body = touched(bodyOf(draft), bodyOf(opened));
    rememberName(await call(api.PATCH('/v1/keys/{id}', { params: { path: { id: of.id } }, body })));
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
  const [secret, setSecret] = useState<string>();
  const rotate = useMutation(async () => {
    const request = { params: { path: { id: of.id } }, body: { grace: `${hours}h` } };
    setSecret((await call(api.POST('/v1/keys/{id}/rotate', request))).secret);
    onChange();
  });
  if (secret) return <IssuedSecret title="Key rotated" secret={secret} onClose={onClose} />;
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
