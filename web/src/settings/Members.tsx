import { useState } from 'preact/hooks';
import { api, call, type Schemas, usePagedQuery } from '../api';
import { formatDate } from '../lib/format';
import { leaveTeam, useSession } from '../lib/session';
import { afterWarnings, Badge, Card, type Column, Confirm, Loaded, Pager, Select, Table, toast } from '../ui';
import { ConfirmButton } from './ConfirmButton';
import { Invitations } from './Invitations';
import { type Role, roleOptions, roles } from './roles';

interface MemberProps {
  member: Schemas['Member'];
  onChange: () => void;
}

export function Members() {
  const { me, isOwner, canEdit } = useSession();
  const members = usePagedQuery((cursor) => call(api.GET('/v1/members', { params: { query: { cursor } } })), []);
  const columns: Column<Schemas['Member']>[] = [
    {
      header: 'Member',
      cell: ({ id, email }) => (
        <span class="wrap-anywhere">
          {email} {id === me.member_id && <Badge>You</Badge>}
        </span>
      ),
    },
    {
      header: 'Role',
      cell: (member) =>
        isOwner && canEdit ? <RoleSelect member={member} onChange={members.refresh} /> : roles[member.role].label,
    },
    { header: 'Joined', optional: true, cell: (member) => formatDate(member.created_at) },
    { header: 'Actions', kind: 'actions', cell: (member) => <Remove member={member} onChange={members.refresh} /> },
  ];
  return (
    <>
      <Card title="Members" description="Viewers look, editors change limits, and owners also manage the team." flush>
        <Loaded query={members}>
          {({ items }) => <Table label="Members" columns={columns} rows={items} rowKey={({ id }) => id} />}
        </Loaded>
        <Pager paging={members.paging} />
      </Card>
      {isOwner && <Invitations />}
    </>
  );
}

function RoleSelect({ member, onChange }: MemberProps) {
  const session = useSession();
  const [chosen, setChosen] = useState<Role>();
  const change = async (role: Role) => {
    await call(api.PATCH('/v1/members/{id}', { params: { path: { id: member.id } }, body: { role } }));
    toast('Role changed');
    onChange();
    session.refresh();
  };
  return (
    <div class="role-select">
      <Select
        label={`Role of ${member.email}`}
        hideLabel
        options={roleOptions}
        value={chosen ?? member.role}
        onChange={setChosen}
      />
      {chosen && (
        <Confirm
          title={`Change role to ${chosen}?`}
          confirm="Change role"
          danger={false}
          action={() => change(chosen)}
          onClose={() => setChosen(undefined)}
        >
          <p>
            <strong>{member.email}</strong>: {roles[chosen].may}
          </p>
        </Confirm>
      )}
    </div>
  );
}

function Remove({ member, onChange }: MemberProps) {
  const { me, isOwner, canEdit } = useSession();
  const isMe = member.id === me.member_id;
  if (!isMe && !(isOwner && canEdit)) return null;
  const remove = () =>
    afterWarnings(
      (query) => call(api.DELETE('/v1/members/{id}', { params: { path: { id: member.id }, query } })),
      isMe ? 'Leave anyway' : 'Remove anyway',
    );
  return isMe ? (
    <ConfirmButton label="Leave" title={`Leave ${me.tenant.name}?`} action={() => leaveTeam(remove)}>
      You will need a new invitation to come back. If this is your only team, your account is deleted.
    </ConfirmButton>
  ) : (
    <ConfirmButton label="Remove" title={`Remove ${member.email}?`} action={() => remove().then(onChange)}>
      They lose access to this team at once. The plans and keys that they made stay.
    </ConfirmButton>
  );
}
