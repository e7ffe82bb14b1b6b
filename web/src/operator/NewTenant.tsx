import { useState } from 'preact/hooks';
import { api, call, useMutation } from '../api';
import { revealInvitation } from '../shared/invitation';
import { FormDialog, TextField } from '../ui';
import { useOperator } from './session';

export function NewTenant({ onCreated, onClose }: { onCreated: () => void; onClose: () => void }) {
  const operator = useOperator();
  const [name, setName] = useState('');
  const [email, setEmail] = useState('');
  const create = useMutation(async () => {
    const { invitation } = await call(api.POST('/v1/operator/tenants', { ...operator, body: { name, email } }));
    revealInvitation(invitation);
    onCreated();
    onClose();
  });
  return (
    <FormDialog title="New tenant" submit="Create" mutation={create} fields={['/name', '/email']} onClose={onClose}>
      <TextField label="Name" required value={name} onChange={setName} error={create.errorAt('/name')} />
      <TextField
        label="First owner’s email (optional)"
        inputMode="email"
        hint="If set, only this address can use the invitation."
        value={email}
        onChange={setEmail}
        error={create.errorAt('/email')}
      />
    </FormDialog>
  );
}
