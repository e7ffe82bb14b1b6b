import type { Schemas } from '../api';
import { formatNumber, formatPercent, shareOf } from '../lib/format';
import { Badge, type Column, Meter, Table } from '../ui';

type Room = Schemas['Room'];

/** `trims` marks the ceilings that refuse nothing: past them, the oldest is deleted. */
const kinds: { name: string; label: string; note?: string; trims?: boolean }[] = [
  { name: 'checks_per_second', label: 'Checks a second', note: 'On each node' },
  { name: 'counters', label: 'Live counters', note: 'Through each node; an estimate' },
  { name: 'simulations', label: 'Simulations at once', note: 'On each node' },
  { name: 'plans', label: 'Plans' },
  { name: 'plan_bytes', label: 'Bytes of plans' },
  { name: 'keys', label: 'API keys' },
  { name: 'terms_bytes', label: 'Bytes of terms', note: 'Of owners and keys' },
  { name: 'alerts', label: 'Alerts' },
  { name: 'history_bytes', label: 'Bytes of plan history', note: 'The oldest versions make room', trims: true },
  { name: 'audit_entries', label: 'Audit entries', note: 'The oldest entries make room', trims: true },
];

export function ceilingsOf({ ceilings, use, own_ceilings }: Room) {
  return kinds.map((kind) => {
    const [most = 0, used = 0] = [ceilings[kind.name], use[kind.name]];
    return { ...kind, most, used, share: shareOf(used, most), own: own_ceilings.includes(kind.name) };
  });
}

export type Ceiling = ReturnType<typeof ceilingsOf>[number];

export function CeilingUse({ ceiling: { share, trims } }: { ceiling: Ceiling }) {
  const tone = trims || share < 0.8 ? 'accent' : share < 1 ? 'warning' : 'danger';
  return (
    <div class="stack tight">
      {formatPercent(share)}
      <Meter share={share} tone={tone} />
    </div>
  );
}

const columns: Column<Ceiling>[] = [
  {
    header: 'Ceiling',
    cell: ({ label, note, own }) => (
      <>
        <strong>{label}</strong> {own && <Badge tone="accent">Set by the operator</Badge>}
        {note && <p class="muted small">{note}</p>}
      </>
    ),
  },
  { header: 'In use', kind: 'number', cell: ({ used }) => formatNumber(used) },
  { header: 'Most', kind: 'number', cell: ({ most }) => formatNumber(most) },
  { header: 'Share', optional: true, cell: (ceiling) => <CeilingUse ceiling={ceiling} /> },
];

export function CeilingTable({ room, actions }: { room: Room; actions?: Column<Ceiling> }) {
  const rows = ceilingsOf(room);
  return <Table label="Ceilings" columns={[...columns, actions ?? false]} rows={rows} rowKey={({ name }) => name} />;
}
