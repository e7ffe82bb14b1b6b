import { useEffect, useRef, useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation } from '../api';
import { Button, Form, reveal, TextField } from '../ui';

export function KeyStep({ plan, onDone }: { plan: string; onDone: (key: Schemas['IssuedKey']) => void }) {
  const [name, setName] = useState('First key');
  const shown = useRef(true);
  useEffect(() => () => void (shown.current = false), []);
  const create = useMutation(async () => {
    const issued = await call(api.POST('/v1/keys', { body: { name, plan } }));
    if (shown.current) onDone(issued);
    else reveal({ title: 'Key created', secret: issued.secret });
  });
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
