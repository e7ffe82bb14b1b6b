import { api, call, type Schemas, useQuery } from '../api';
import { asSentence, formatDuration, formatNumber, plural } from '../lib/format';
import { Badge, Card, type Column, Loaded, Notice, PageHeader, Stat, Table, Time } from '../ui';
import { useOperator } from './session';

type Node = Schemas['Node'];

const storeNames = { sqlite: 'SQLite', postgres: 'PostgreSQL', memory: 'In the process', redis: 'Redis' };

function troublesOf({ silent, reaches_counters, behind, dropped }: Node): string[] {
  if (silent) return ['Silent: it was killed, or cannot reach the database'];
  const losses = Object.entries(dropped).filter(([, count]) => count > 0);
  return [
    ...(reaches_counters ? [] : ['Cannot reach Redis']),
    ...behind.map(({ doing, behind_ms }) => `${asSentence(doing)} is ${formatDuration(behind_ms)} behind`),
    ...losses.map(([name, count]) => `${plural(count, 'decision')} dropped from ${name.replace('_', ' ')}`),
  ];
}

function State({ node }: { node: Node }) {
  const troubles = troublesOf(node);
  if (troubles.length === 0) return <Badge tone="success">Healthy</Badge>;
  return (
    <>
      <Badge tone={node.silent ? 'danger' : 'warning'}>Needs attention</Badge>
      {troubles.map((trouble) => (
        <p key={trouble} class="small">
          {trouble}
        </p>
      ))}
    </>
  );
}

const nodeColumns: Column<Node>[] = [
  { header: 'Host', cell: ({ host }) => <strong class="wrap-anywhere">{host}</strong> },
  { header: 'Version', cell: ({ version }) => <code class="wrap-anywhere">{version}</code> },
  { header: 'State', cell: (node) => <State node={node} /> },
  { header: 'Started', optional: true, cell: ({ started_at }) => <Time at={started_at} /> },
  { header: 'Last heard from', optional: true, cell: ({ reported_at }) => <Time at={reported_at} /> },
];

const backlogColumns: Column<Schemas['Backlog']>[] = [
  { header: 'Work', cell: ({ doing }) => asSentence(doing) },
  { header: 'Waiting', kind: 'number', cell: ({ waiting }) => formatNumber(waiting) },
  {
    header: 'Behind by',
    kind: 'number',
    cell: ({ waiting, behind_ms }) => (waiting ? formatDuration(behind_ms) : '–'),
  },
];

function Store({ label, store: { kind, mode, up } }: { label: string; store: Schemas['StoreStatus'] }) {
  const state = <Badge tone={up ? 'success' : 'danger'}>{up ? 'Up' : 'Down'}</Badge>;
  return <Stat label={label} value={storeNames[kind] + (mode && mode !== 'single' ? ` ${mode}` : '')} note={state} />;
}

function Report({ status }: { status: Schemas['OperatorStatus'] }) {
  const { nodes, database, counters, counting_nodes, backlog } = status;
  const running = nodes.filter(({ silent }) => !silent).length;
  return (
    <>
      <div class="stats">
        <Stat label="Nodes" value={running} note={counting_nodes && `${counting_nodes} counting in Redis`} />
        <Store label="Database" store={database} />
        <Store label="Counters" store={counters} />
      </div>
      {backlog.length === 0 && (
        <Notice tone="danger">Without the database, other nodes and the backlog are not known.</Notice>
      )}
      <Card title="Nodes" flush>
        <Table label="Nodes" columns={nodeColumns} rows={nodes} rowKey={({ id }) => id} />
      </Card>
      {backlog.length > 0 && (
        <Card title="Backlog" description="Work that is due, and that any node may do." flush>
          <Table label="Backlog" columns={backlogColumns} rows={backlog} rowKey={({ doing }) => doing} />
        </Card>
      )}
    </>
  );
}

export function Status() {
  const operator = useOperator();
  const status = useQuery(() => call(api.GET('/v1/operator/status', operator)), [], { poll: 5000 });
  return (
    <>
      <PageHeader title="Status" description="The nodes, the stores, and how far background work is behind." />
      <Loaded query={status}>{(shown) => <Report status={shown} />}</Loaded>
    </>
  );
}
