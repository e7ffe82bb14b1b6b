import { useState } from 'preact/hooks';
import { api, call, useMutation, useQuery } from '../api';
import { enter, myTeams, switchTeam, useSession } from '../lib/session';
import { roles } from '../settings/roles';
import { Badge, Button, Dialog, FormDialog, Icon, Loaded, Notice, TextField } from '../ui';
import './teams.css';

function Avatar({ name }: { name: string }) {
  return (
    <span class="avatar" aria-hidden="true">
      {[...name][0]}
    </span>
  );
}

/** Says who is signed in to which team, and leads to their other teams. */
export function TeamSwitcher() {
  const { me } = useSession();
  const [shown, setShown] = useState<'list' | 'new'>();
  const close = () => setShown(undefined);
  return (
    <div class="identity">
      <button type="button" class="team" aria-haspopup="dialog" onClick={() => setShown('list')}>
        <span class="visually-hidden">Switch team:</span>
        <Avatar name={me.tenant.name} />
        <span class="grow">
          <strong class="truncate">{me.tenant.name}</strong>
          <span class="truncate muted small" title={`${me.name} (${me.role})`}>
            {me.name}
          </span>
        </span>
        <Icon name="right" />
      </button>
      {shown === 'list' && <TeamList onNew={() => setShown('new')} onClose={close} />}
      {shown === 'new' && <NewTeam onClose={close} />}
    </div>
  );
}

function TeamList({ onNew, onClose }: { onNew: () => void; onClose: () => void }) {
  const { me } = useSession();
  const teams = useQuery(myTeams, []);
  const server = useQuery(() => call(api.GET('/v1/server')), []);
  const choose = useMutation(async (id: string) => {
    if (id === me.tenant.id) return onClose();
    await switchTeam(id);
    enter();
  });
  return (
    <Dialog title="Your teams" onClose={onClose}>
      {choose.error && <Notice tone="danger">{choose.error.message}</Notice>}
      <Loaded query={teams}>
        {(list) => (
          <div>
            {list.map(({ id, name, role }) => (
              <button
                key={id}
                type="button"
                class="team"
                aria-current={id === me.tenant.id}
                onClick={() => choose.run(id)}
              >
                <Avatar name={name} />
                <span class="grow">
                  <strong class="truncate">{name}</strong>
                  <span class="muted small">{roles[role].label}</span>
                </span>
                {id === me.tenant.id && <Badge tone="accent">Current</Badge>}
              </button>
            ))}
          </div>
        )}
      </Loaded>
      <p class="muted small">To join another team, open an invitation from one of its owners.</p>
      {server.data?.signup_open && (
        <div class="dialog-actions">
          <Button icon="plus" onClick={onNew}>
            New team
          </Button>
        </div>
      )}
    </Dialog>
  );
}

function NewTeam({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState('');
  const create = useMutation(async () => {
    await call(api.POST('/v1/me/tenants', { body: { name } }));
    enter('/start');
  });
  return (
    <FormDialog title="New team" submit="Create team" mutation={create} fields={['/name']} onClose={onClose}>
      <TextField
        label="Team name"
        hint="It has its own plans, keys and members, and you as its owner."
        required
        value={name}
        onChange={setName}
        error={create.errorAt('/name')}
      />
    </FormDialog>
  );
}
