import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation, usePagedQuery } from '../api';
import { useNow } from '../lib/now';
import { useSession } from '../lib/session';
import {
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  FormDialog,
  Loaded,
  Pager,
  reveal,
  Select,
  Table,
  TextField,
  Time,
  TimeField,
} from '../ui';
import { ConfirmButton } from './ConfirmButton';

type Token = Schemas['Token'];

const accessLabels = { read: 'Read only', write: 'Read and write' };
const accessOptions = (['read', 'write'] as const).map((value) => ({ value, label: accessLabels[value] }));

const columns = (canEdit: boolean, refresh: () => void): (Column<Token> | false)[] => [
  { header: 'Token', cell: (token) => <Summary token={token} /> },
  {
    header: 'Access',
    cell: ({ access }) => <Badge tone={access === 'write' ? 'accent' : 'neutral'}>{accessLabels[access]}</Badge>,
  },
  { header: 'Expires', optional: true, cell: ({ expires_at }) => <Expiry at={expires_at} /> },
  { header: 'Last used', optional: true, cell: ({ last_used_at }) => <Time at={last_used_at} /> },
  canEdit && {
    header: 'Actions',
    kind: 'actions',
    cell: ({ id, name }) => (
      <ConfirmButton
        label="Revoke"
        title={`Revoke ${name}?`}
        action={() => call(api.DELETE('/v1/tokens/{id}', { params: { path: { id } } })).then(refresh)}
      >
        Whatever uses this token stops working at once.
      </ConfirmButton>
    ),
  },
];

function Summary({ token }: { token: Token }) {
  return (
    <div class="wrap-anywhere">
      <strong>{token.name}</strong>
      <p class="muted small">
        <code>{token.hint}</code> by {token.created_by}
      </p>
      <p class="muted small narrow-only">
        Expires: <Expiry at={token.expires_at} />
        <br />
        Last used: <Time at={token.last_used_at} />
      </p>
    </div>
  );
}

function Expiry({ at }: { at?: string }) {
  const now = useNow();
  return at && Date.parse(at) <= now ? <Badge tone="danger">Expired</Badge> : <Time at={at} />;
}

export function Tokens() {
  const { canEdit } = useSession();
  const tokens = usePagedQuery((cursor) => call(api.GET('/v1/tokens', { params: { query: { cursor } } })), []);
  const [creating, setCreating] = useState(false);
  const create = canEdit && (
    <Button variant="primary" icon="plus" onClick={() => setCreating(true)}>
      New token
    </Button>
  );
  return (
    <Card
      title="Management tokens"
      description="For scripts and CI. Checks need an API key instead."
      actions={create}
      flush
    >
      <Loaded query={tokens}>
        {({ items }) =>
          items.length > 0 ? (
            <Table
              label="Management tokens"
              columns={columns(canEdit, tokens.refresh)}
              rows={items}
              rowKey={({ id }) => id}
            />
          ) : (
            <Empty icon="key" title="No tokens yet">
              A token lets a script create keys, apply plans or read usage without anyone’s password.
            </Empty>
          )
        }
      </Loaded>
      <Pager paging={tokens.paging} />
      {creating && <TokenDialog onCreated={tokens.refresh} onClose={() => setCreating(false)} />}
    </Card>
  );
}

function TokenDialog({ onCreated, onClose }: { onCreated: () => void; onClose: () => void }) {
  const [name, setName] = useState('');
  const [access, setAccess] = useState<Token['access']>('read');
  const [expiresAt, setExpiresAt] = useState<string>();
  const create = useMutation(async () => {
    const { secret } = await call(api.POST('/v1/tokens', { body: { name, access, expires_at: expiresAt } }));
    reveal({ title: 'Your new token', secret });
    onCreated();
    onClose();
  });
  return (
    <FormDialog
      title="New token"
      submit="Create token"
      mutation={create}
      fields={['/name', '/expires_at']}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint="The audit log shows it."
        required
        value={name}
        onChange={setName}
        error={create.errorAt('/name')}
      />
      <Select label="Access" options={accessOptions} value={access} onChange={setAccess} />
      <TimeField
        label="Expires"
        hint="Optional. In your time zone."
        value={expiresAt}
        onChange={setExpiresAt}
        error={create.errorAt('/expires_at')}
      />
    </FormDialog>
  );
}
