import type { Schemas } from '../api';
import { formatNumber } from '../lib/format';
import { useSession } from '../lib/session';
import { Badge, Button, Table, Time } from '../ui';

type Grant = Schemas['Grant'];

function Given({ amount, rule, note }: Grant) {
  return (
    <div class="wrap-anywhere">
      <strong>{formatNumber(amount)}</strong> for {rule}
      {note && <div class="muted small">{note}</div>}
    </div>
  );
}

function Left({ voided_at, remaining, used, amount }: Grant) {
  if (voided_at) return <Badge>Voided</Badge>;
  if (remaining > 0) return <>{formatNumber(remaining)}</>;
  return used >= amount ? <Badge>Used up</Badge> : <Badge tone="warning">Expired</Badge>;
}

export function GrantTable({ grants, onVoid }: { grants: Grant[]; onVoid: (grant: Grant) => void }) {
  const voidButton = (grant: Grant) =>
    grant.remaining > 0 && (
      <Button small variant="ghost" onClick={() => onVoid(grant)}>
        Void
      </Button>
    );
  return (
    <Table
      label="Grants"
      rows={grants}
      rowKey={({ id }) => id}
      columns={[
        { header: 'Grant', cell: Given },
        { header: 'Added', optional: true, cell: ({ created_at }) => <Time at={created_at} /> },
        { header: 'Expires', optional: true, cell: ({ expires_at }) => <Time at={expires_at} /> },
        { header: 'Used', kind: 'number', optional: true, cell: ({ used }) => formatNumber(used) },
        { header: 'Left', kind: 'number', cell: Left },
        useSession().canEdit && { header: 'Actions', kind: 'actions', cell: voidButton },
      ]}
    />
  );
}
