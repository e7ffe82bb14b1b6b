import type { Schemas } from '../api';
import { formatNumber } from '../lib/format';
import { OwnerLink, PlanLink } from '../shared/links';
import { Badge, type Column, Table } from '../ui';
import { cycleText } from './dates';

type Statement = Schemas['Statement'];

function Subject({ of, hideOwner }: { of: Statement; hideOwner?: boolean }) {
  return (
    <div class="wrap-anywhere" title={of.id}>
      {!hideOwner && <OwnerLink owner={of.owner} />}
      <div class={hideOwner ? undefined : 'muted small'}>
        {of.rule} on <PlanLink plan={of.plan} />
      </div>
      <div class="muted small narrow-only">{cycleText(of.from, of.to)}</div>
    </div>
  );
}

/** A narrow screen has no room for a column for each part. */
function Used({ used, included, credits, overage }: Statement) {
  const parts = Object.entries({ included, credit: credits, overage }).filter(([, amount]) => amount > 0);
  return (
    <>
      <strong>{formatNumber(used)}</strong>
      {included < used &&
        parts.map(([name, amount]) => (
          <div key={name} class="muted small narrow-only">
            {formatNumber(amount)} {name}
          </div>
        ))}
    </>
  );
}

const State = ({ final }: Statement) => (final ? <Badge tone="success">Final</Badge> : <Badge>Open</Badge>);

function part(header: string, field: 'included' | 'credits' | 'overage'): Column<Statement> {
  return { header, kind: 'number', optional: true, cell: (statement) => formatNumber(statement[field]) };
}

export function StatementTable({ statements, hideOwner }: { statements: Statement[]; hideOwner?: boolean }) {
  return (
    <Table
      label="Statements"
      rows={statements}
      rowKey={({ id }) => id}
      columns={[
        { header: hideOwner ? 'Rule' : 'Owner', cell: (statement) => <Subject of={statement} hideOwner={hideOwner} /> },
        { header: 'Cycle', optional: true, cell: ({ from, to }) => cycleText(from, to) },
        { header: 'State', cell: State },
        part('Included', 'included'),
        part('Credit', 'credits'),
        part('Overage', 'overage'),
        { header: 'Used', kind: 'number', cell: Used },
      ]}
    />
  );
}
