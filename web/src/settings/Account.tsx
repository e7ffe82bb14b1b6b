import { useState } from 'preact/hooks';
import { NewPasswordField, PasswordField } from '../account/parts';
import { ProviderFailure } from '../account/provider';
import { api, call, useMutation, useQuery } from '../api';
import { formatDate } from '../lib/format';
import { useSession } from '../lib/session';
import { Button, Card, Facts, Form, Loaded, toast } from '../ui';
import { DeleteTeam } from './DeleteTeam';
import { roles } from './roles';
import { SingleSignOn } from './SingleSignOn';

export function Account() {
  const { me, isOwner, canEdit } = useSession();
  const ways = useQuery(() => Promise.all([call(api.GET('/v1/server')), call(api.GET('/v1/me/account'))]), []);
  const facts = {
    Email: me.name,
    Role: roles[me.role].label,
    Team: me.tenant.name,
    'Team since': formatDate(me.tenant.created_at),
  };
  return (
    <>
      <ProviderFailure />
      <Card title="Your account">
        <Facts facts={facts} />
      </Card>
      <Loaded query={ways}>
        {([server, account]) => (
          <>
            {server.oidc && <SingleSignOn server={server} account={account} onChange={ways.refresh} />}
            {server.passwords && account.has_password && (
              <Card title="Password" description="It opens all your teams. Changing it logs you out everywhere else.">
                <PasswordForm />
              </Card>
            )}
            {isOwner && canEdit && <DeleteTeam byPassword={server.passwords && account.has_password} />}
            <p class="muted small">
              Headgate {server.version} · <a href="/licenses.txt">Open-source licences</a>
            </p>
          </>
        )}
      </Loaded>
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
        <PasswordField
          label="Current password"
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
