import { useState } from 'preact/hooks';
import { api, call, type Schemas, usePagedQuery } from '../api';
import { formatNumber } from '../lib/format';
import { useUrlState } from '../lib/url';
import { ceilingsOf, CeilingUse } from '../shared/ceilings';
import {
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  Loaded,
  PageHeader,
  Pager,
  SearchField,
  Segmented,
  Table,
  Time,
} from '../ui';
import { NewTenant } from './NewTenant';
import { useOperator } from './session';

type Tenant = Schemas['OperatedTenant'];

const orders = [
  { value: 'newest', label: 'Newest' },
  { value: 'checks', label: 'Heaviest' },
] as const;

function Name({ tenant: { id, name, suspended, owners } }: { tenant: Tenant }) {
  const others = owners.length > 2 ? ` and ${formatNumber(owners.length - 2)} more` : '';
  return (
    <div class="wrap-anywhere">
      <a href={`/operator/tenants/${id}`}>{name}</a> {suspended && <Badge tone="danger">Suspended</Badge>}
      <p class="muted small">{owners.slice(0, 2).join(', ') + others || 'No owner has joined yet'}</p>
    </div>
  );
}

function NearestCeiling({ tenant }: { tenant: Tenant }) {
  const refusing = ceilingsOf(tenant).filter(({ trims }) => !trims);
  const nearest = refusing.reduce((a, b) => (b.share > a.share ? b : a));
  return (
    <>
      <span class="muted small">{nearest.label}</span>
      <CeilingUse ceiling={nearest} />
    </>
  );
}

const columns: Column<Tenant>[] = [
  { header: 'Tenant', cell: (tenant) => <Name tenant={tenant} /> },
  { header: 'Checks in 24 h', kind: 'number', cell: ({ checks }) => formatNumber(checks) },
  { header: 'Keys', kind: 'number', optional: true, cell: ({ keys }) => formatNumber(keys) },
  { header: 'Nearest ceiling', optional: true, cell: (tenant) => <NearestCeiling tenant={tenant} /> },
  { header: 'Created', optional: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

export function Tenants() {
  const operator = useOperator();
  const [filters, setFilters] = useUrlState({ search: '', sort: 'newest' });
  const { search } = filters;
  const sort = filters.sort === 'checks' ? 'checks' : 'newest';
  const [creating, setCreating] = useState(false);
  const tenants = usePagedQuery(
    (cursor) =>
      call(api.GET('/v1/operator/tenants', { ...operator, params: { query: { search, sort, cursor, limit: 50 } } })),
    [search, sort],
  );
  const create = (
    <Button variant="primary" icon="plus" onClick={() => setCreating(true)}>
      New tenant
    </Button>
  );
  const empty = search ? (
    <Empty title="No tenant matches" action={<Button onClick={() => setFilters({ search: '' })}>Clear search</Button>}>
      Search finds part of a name, an id or an owner’s address.
    </Empty>
  ) : (
    <Empty icon="owners" title="No tenants yet">
      Make one, and send its first owner the invitation.
    </Empty>
  );
  return (
    <>
      <PageHeader title="Tenants" description="Every team on this server." actions={create} />
      <Card flush>
        <div class="toolbar">
          <SearchField label="Search tenants" value={search} onChange={(search) => setFilters({ search })} />
          <Segmented label="Order" options={orders} value={sort} onChange={(sort) => setFilters({ sort })} />
        </div>
        <Loaded query={tenants}>
          {({ items }) =>
            items.length > 0 ? <Table label="Tenants" columns={columns} rows={items} rowKey={({ id }) => id} /> : empty
          }
        </Loaded>
        <Pager paging={tenants.paging} />
      </Card>
      {creating && <NewTenant onCreated={tenants.refresh} onClose={() => setCreating(false)} />}
    </>
  );
}
