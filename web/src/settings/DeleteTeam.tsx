import { useState } from 'preact/hooks';
import { PasswordField } from '../account/parts';
import { api, call, useMutation } from '../api';
import { leaveTeam, useSession } from '../lib/session';
import { Button, Card, FormDialog, Notice, TextField } from '../ui';

interface DeleteTeamProps {
  /** Otherwise the owner confirms by typing the team's name. */
  byPassword: boolean;
}

export function DeleteTeam({ byPassword }: DeleteTeamProps) {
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
        description="Removes its plans, keys, usage and alerts for good. Its members keep their other teams."
        actions={button}
      />
      {asking && <DeleteDialog byPassword={byPassword} onClose={() => setAsking(false)} />}
    </>
  );
}

function DeleteDialog({ byPassword, onClose }: DeleteTeamProps & { onClose: () => void }) {
  const { tenant } = useSession().me;
  const [typed, setTyped] = useState('');
  const body = byPassword ? { password: typed } : { name: typed };
  const remove = useMutation(() => leaveTeam(() => call(api.POST('/v1/tenant/delete', { body }))));
  return (
    <FormDialog
      title={`Delete ${tenant.name}?`}
      submit="Delete everything"
      danger
      mutation={remove}
      fields={['/password', '/name']}
      onClose={onClose}
    >
      <Notice tone="warning">Every API key stops working. This cannot be undone.</Notice>
      {byPassword ? (
        <PasswordField label="Your password" value={typed} onChange={setTyped} error={remove.errorAt('/password')} />
      ) : (
        <TextField
          label="Team name"
          hint="Type it to confirm."
          required
          value={typed}
          onChange={setTyped}
          error={remove.errorAt('/name')}
        />
      )}
    </FormDialog>
  );
}
