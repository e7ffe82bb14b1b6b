import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation, usePagedQuery } from '../api';
import { useSession } from '../lib/session';
import { revealInvitation } from '../shared/invitation';
import { Button, Card, type Column, Empty, FormDialog, Loaded, Pager, Select, Table, TextField, Time } from '../ui';
import { ConfirmButton } from './ConfirmButton';
import { type Role, roleOptions, roles } from './roles';

const lifetimes = [
  { value: '1d', label: '1 day' },
  { value: '7d', label: '7 days' },
  { value: '30d', label: '30 days' },
];

const columns = (canEdit: boolean, refresh: () => void): (Column<Schemas['Invitation']> | false)[] => [
  { header: 'For', cell: ({ email }) => <span class="wrap-anywhere">{email ?? 'Anyone with the link'}</span> },
  { header: 'Role', cell: ({ role }) => roles[role].label },
  { header: 'Invited by', optional: true, cell: ({ created_by }) => created_by },
  { header: 'Expires', optional: true, cell: ({ expires_at }) => <Time at={expires_at} /> },
  canEdit && {
    header: 'Actions',
    kind: 'actions',
    cell: ({ id }) => (
      <ConfirmButton
        label="Withdraw"
        title="Withdraw this invitation?"
        action={() => call(api.DELETE('/v1/invitations/{id}', { params: { path: { id } } })).then(refresh)}
      >
        Its link stops working at once.
      </ConfirmButton>
    ),
  },
];

export function Invitations() {
  const { canEdit } = useSession();
  const invitations = usePagedQuery(
    (cursor) => call(api.GET('/v1/invitations', { params: { query: { cursor } } })),
    [],
  );
  const [inviting, setInviting] = useState(false);
  const invite = canEdit && (
    <Button variant="primary" icon="plus" onClick={() => setInviting(true)}>
      Invite a member
    </Button>
  );
  return (
    <Card title="Invitations" description="Each link admits one person." actions={invite} flush>
      <Loaded query={invitations}>
        {({ items }) =>
          items.length > 0 ? (
            <Table
              label="Invitations"
              columns={columns(canEdit, invitations.refresh)}
              rows={items}
              rowKey={({ id }) => id}
            />
          ) : (
            <Empty icon="owners" title="No open invitations" />
          )
        }
      </Loaded>
      <Pager paging={invitations.paging} />
      {inviting && <InviteDialog onInvited={invitations.refresh} onClose={() => setInviting(false)} />}
    </Card>
  );
}

function InviteDialog({ onInvited, onClose }: { onInvited: () => void; onClose: () => void }) {
  const [email, setEmail] = useState('');
  const [role, setRole] = useState<Role>('editor');
  const [lifetime, setLifetime] = useState('7d');
  const invite = useMutation(async () => {
    const body = { email: email.trim() || undefined, role, expires_in: lifetime };
    revealInvitation(await call(api.POST('/v1/invitations', { body })));
    onInvited();
    onClose();
  });
  return (
    <FormDialog title="Invite a member" submit="Create link" mutation={invite} fields={['/email']} onClose={onClose}>
      <TextField
        label="Email (optional)"
        inputMode="email"
        hint="If set, only this address can join."
        value={email}
        onChange={setEmail}
        error={invite.errorAt('/email')}
      />
      <Select label="Role" hint={roles[role].may} options={roleOptions} value={role} onChange={setRole} />
      <Select label="Expires after" options={lifetimes} value={lifetime} onChange={setLifetime} />
    </FormDialog>
  );
}
