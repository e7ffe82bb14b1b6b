import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation } from '../api';
import { Button, Form, TextField } from '../ui';

export function KeyStep({ plan, onDone }: { plan: string; onDone: (key: Schemas['IssuedKey']) => void }) {
  const [name, setName] = useState('First key');
  const create = useMutation(async () => onDone(await call(api.POST('/v1/keys', { body: { name, plan } }))));
  return (
    <Form mutation={create} fields={['/name']}>
      <div class="step-field">
        <TextField label="Key name" required value={name} onChange={setName} error={create.errorAt('/name')} />
      </div>
      <div class="row">
        <Button type="submit" variant="primary" pending={create.pending}>
          Create key
        </Button>
      </div>
    </Form>
  );
}
