import { useState } from 'preact/hooks';
import { api, call, current, saveChanges, type Schemas, useMutation } from '../api';
import { curlCheck } from '../lib/curl';
import { useSession } from '../lib/session';
import { hourOptions } from '../lib/typed';
import { rememberName } from '../shared/links';
import { afterWarnings, CodeBlock, Confirm, FormDialog, present, reveal, Select, toast } from '../ui';
import { bodyOf, draftOf } from './draft';
import { ImportedDialog } from './Imported';
import { KeyFields, keyPointers } from './KeyFields';

type Key = Schemas['Key'];

interface Callbacks {
  onChange: () => void;
  onClose: () => void;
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
  const { me } = useSession();
  const [draft, setDraft] = useState(draftOf({ plan, owner }));
  const save = useMutation(async () => {
    const send = (query: object) => call(api.POST('/v1/keys', { params: { query }, body: bodyOf(draft) }));
    // Only an owner can give cause for a warning.
    const { secret } = await (draft.owner.trim() ? afterWarnings(send, 'Create anyway') : send({}));
    if (secret) revealKey('Key created', secret);
    else void present((close) => <ImportedDialog tenant={me.tenant.id} onClose={() => close()} />);
    onChange();
    onClose();
  });
  return (
    <FormDialog title="New key" submit="Create key" mutation={save} fields={keyPointers} onClose={onClose}>
      <KeyFields draft={draft} setDraft={setDraft} save={save} isNew />
    </FormDialog>
  );
}

export function EditKey({ of, onChange, onClose }: Callbacks & { of: Key }) {
  const [opened] = useState(draftOf(of));
  const [draft, setDraft] = useState(opened);
  const save = useMutation(async () => {
    const path = { id: of.id };
    const saved = await saveChanges({
      opened,
      edited: draft,
      read: () => current(api.GET('/v1/keys/{id}', { params: { path } }), draftOf),
      write: (changes, header) =>
        afterWarnings((query) =>
          call(api.PATCH('/v1/keys/{id}', { params: { path, header, query }, body: bodyOf(changes) })),
        ),
    });
    rememberName(saved);
    toast('Key saved');
    onChange();
    onClose();
  });
  return (
    <FormDialog title="Edit key" submit="Save" mutation={save} fields={keyPointers} onClose={onClose}>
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
