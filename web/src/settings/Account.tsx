import { useState } from 'preact/hooks';
import { NewPasswordField } from '../account/parts';
import { api, call, useMutation, useQuery } from '../api';
import { formatDate } from '../lib/format';
import { leave, useSession } from '../lib/session';
import { Button, Card, Facts, Form, FormDialog, Notice, TextField, toast } from '../ui';
import { roles } from './roles';

export function Account() {
  const { me, isOwner } = useSession();
  const server = useQuery(() => call(api.GET('/v1/server')), []);
  const facts = {
    Email: me.name,
    Role: roles[me.role].label,
    Team: me.tenant.name,
    'Team since': formatDate(me.tenant.created_at),
  };
  return (
    <>
      <Card title="Your account">
        <Facts facts={facts} />
      </Card>
      <Card title="Password" description="Changing it logs you out everywhere else.">
        <PasswordForm />
      </Card>
      {isOwner && <DeleteTeam />}
      <p class="muted small">
        Headgate {server.data?.version} · <a href="/licenses.txt">Open-source licences</a>
      </p>
    </>
  );
}

function PasswordForm() {
  const [current, setCurrent] = useState('');
  const [wanted, setWanted] = useState('');
  const change = useMutation(async () => {
    await call(api.POST('/v1/password', { body: { current_password: current, new_password: wanted } }));
    setCurrent('');
    setWanted('');
    toast('Password changed');
  });
  return (
    <div class="settings-form">
      <Form mutation={change} fields={['/current_password', '/new_password']}>
        <TextField
          label="Current password"
          type="password"
          autocomplete="current-password"
          required
          value={current}
          onChange={setCurrent}
          error={change.errorAt('/current_password')}
        />
        <NewPasswordField
          label="New password"
          value={wanted}
          onChange={setWanted}
          error={change.errorAt('/new_password')}
        />
        <div class="row">
          <Button type="submit" pending={change.pending}>
            Change password
          </Button>
        </div>
      </Form>
    </div>
  );
}

function DeleteTeam() {
  const [asking, setAsking] = useState(false);
  const button = (
    <Button variant="danger" onClick={() => setAsking(true)}>
      Delete team
    </Button>
  );
  return (
    <>
      <Card
        title="Delete this team"
        description="Removes its members, plans, keys, usage and alerts for good."
        actions={button}
      />
      {asking && <DeleteDialog onClose={() => setAsking(false)} />}
    </>
  );
}

function DeleteDialog({ onClose }: { onClose: () => void }) {
  const { tenant } = useSession().me;
  const [password, setPassword] = useState('');
  const remove = useMutation(async () => {
    await call(api.POST('/v1/tenant/delete', { body: { password } }));
    leave();
  });
  return (
    <FormDialog
      title={`Delete ${tenant.name}?`}
      submit="Delete everything"
      danger
      mutation={remove}
      fields={['/password']}
      onClose={onClose}
    >
      <Notice tone="warning">Every API key stops working. This cannot be undone.</Notice>
      <TextField
        label="Your password"
        type="password"
        required
        value={password}
        onChange={setPassword}
        error={remove.errorAt('/password')}
      />
    </FormDialog>
  );
}
