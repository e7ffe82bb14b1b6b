import { useState } from 'preact/hooks';
import { type Schemas, useMutation } from '../api';
import { formatNumber, plural } from '../lib/format';
import { invalid, wholeNumber } from '../lib/typed';
import type { Ceiling } from '../shared/ceilings';
import { FormDialog, Notice, TextField } from '../ui';

export type Change = (body: Schemas['TenantChange']) => Promise<void>;

export function SuspendDialog({ name, change, onClose }: { name: string; change: Change; onClose: () => void }) {
  const [reason, setReason] = useState('');
  const suspend = useMutation(() => change({ suspended: true, suspension_reason: reason }).then(onClose));
  const field = '/suspension_reason';
  return (
    <FormDialog
      title={`Suspend ${name}?`}
      submit="Suspend"
      danger
      mutation={suspend}
      fields={[field]}
      onClose={onClose}
    >
      <p>Within a second, all its checks are refused. Its members can still log in and read.</p>
      <TextField
        label="Reason (optional)"
        hint="Its members see this."
        value={reason}
        onChange={setReason}
        error={suspend.errorAt(field)}
      />
    </FormDialog>
  );
}

export function CeilingDialog({ ceiling, change, onClose }: { ceiling: Ceiling; change: Change; onClose: () => void }) {
  const { name, label, own, most, used, trims } = ceiling;
  const [typed, setTyped] = useState(own ? formatNumber(most) : '');
  const field = `/ceilings/${name}`;
  const save = useMutation(async () => {
    await change({ ceilings: { [name]: wholeNumber(typed, field) ?? null } });
    onClose();
  });
  return (
    <FormDialog title={label} submit="Save" mutation={save} fields={[field]} onClose={onClose}>
      <TextField
        label="Most for this tenant"
        hint={`It uses ${formatNumber(used)}. Leave this empty for the value of HEADGATE_TENANT_${name.toUpperCase()}.`}
        inputMode="numeric"
        placeholder={own ? undefined : formatNumber(most)}
        value={typed}
        onChange={setTyped}
        error={save.errorAt(field)}
      />
      {trims && <Notice tone="warning">What the tenant has beyond this is deleted, the oldest first.</Notice>}
    </FormDialog>
  );
}

interface DeleteProps {
  tenant: Schemas['OperatedTenant'];
  erase: () => Promise<void>;
  onClose: () => void;
}

/** A page shows several spaces as one. */
const asShown = (name: string) => name.trim().replace(/\s+/g, ' ');

export function DeleteDialog({ tenant: { name, keys }, erase, onClose }: DeleteProps) {
  const [typed, setTyped] = useState('');
  const remove = useMutation(async () => {
    if (asShown(typed) !== asShown(name)) throw invalid('/typed', 'That is not its name.');
    await erase();
  });
  return (
    <FormDialog
      title={`Delete ${name}?`}
      submit="Delete"
      danger
      mutation={remove}
      fields={['/typed']}
      onClose={onClose}
    >
      <p>Its {plural(keys, 'key')}, plans, usage, statements and audit log are deleted. This cannot be undone.</p>
      <TextField label="Type its name" required value={typed} onChange={setTyped} error={remove.errorAt('/typed')} />
    </FormDialog>
  );
}
