import { useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { api, call, type Schemas, useQuery } from '../api';
import { formatNumber } from '../lib/format';
import { type Ceiling, CeilingTable } from '../shared/ceilings';
import { Badge, Button, Card, Confirm, Facts, Loaded, Notice, PageHeader, Time, toast } from '../ui';
import { useOperator } from './session';
import { CeilingDialog, type Change, DeleteDialog, SuspendDialog } from './TenantDialogs';

type Tenant = Schemas['OperatedTenant'];

export function TenantPage({ id }: { id: string }) {
  const router = useLocation();
  const request = { ...useOperator(), params: { path: { id } } };
  const tenant = useQuery(() => call(api.GET('/v1/operator/tenants/{id}', request)), [id], { poll: 10_000 });
  const change: Change = (body) =>
    call(api.PATCH('/v1/operator/tenants/{id}', { ...request, body })).then(tenant.refresh);
  const erase = async () => {
    await call(api.DELETE('/v1/operator/tenants/{id}', request));
    toast('The tenant was deleted');
    router.route('/operator');
  };
  return (
    <Loaded query={tenant}>
      {(shown) => (
        <>
          <Header tenant={shown} change={change} erase={erase} />
          <Summary tenant={shown} />
          <Ceilings tenant={shown} change={change} />
        </>
      )}
    </Loaded>
  );
}

function Header({ tenant, change, erase }: { tenant: Tenant; change: Change; erase: () => Promise<void> }) {
  const [asking, setAsking] = useState<'suspend' | 'resume' | 'delete'>();
  const onClose = () => setAsking(undefined);
  const { name, suspended } = tenant;
  return (
    <>
      <PageHeader
        title={name}
        back={{ href: '/operator', label: 'Tenants' }}
        badge={suspended && <Badge tone="danger">Suspended</Badge>}
        actions={
          <>
            <Button icon={suspended ? 'play' : 'pause'} onClick={() => setAsking(suspended ? 'resume' : 'suspend')}>
              {suspended ? 'Resume' : 'Suspend'}
            </Button>
            <Button icon="trash" onClick={() => setAsking('delete')}>
              Delete
            </Button>
          </>
        }
      />
      {tenant.suspension_reason && <Notice tone="warning">Its members are told: {tenant.suspension_reason}</Notice>}
      {asking === 'suspend' && <SuspendDialog name={name} change={change} onClose={onClose} />}
      {asking === 'delete' && <DeleteDialog tenant={tenant} erase={erase} onClose={onClose} />}
      {asking === 'resume' && (
        <Confirm
          title={`Resume ${name}?`}
          confirm="Resume"
          danger={false}
          action={() => change({ suspended: false })}
          onClose={onClose}
        >
          <p>Its keys work again within a second.</p>
        </Confirm>
      )}
    </>
  );
}

function Summary({ tenant }: { tenant: Tenant }) {
  return (
    <Card>
      <Facts
        facts={{
          Id: <code class="wrap-anywhere">{tenant.id}</code>,
          Owners: <span class="wrap-anywhere">{tenant.owners.join(', ') || 'None has joined yet'}</span>,
          Created: <Time at={tenant.created_at} />,
          'Checks in 24 h': `${formatNumber(tenant.checks)}, of which ${formatNumber(tenant.rejected)} rejected`,
        }}
      />
    </Card>
  );
}

function Ceilings({ tenant, change }: { tenant: Tenant; change: Change }) {
  const [editing, setEditing] = useState<Ceiling>();
  const edit = (ceiling: Ceiling) => (
    <Button
      small
      variant="ghost"
      icon="edit"
      aria-label={`Change ${ceiling.label}`}
      onClick={() => setEditing(ceiling)}
    />
  );
  return (
    <Card title="Ceilings" description="Where a ceiling holds on each node, the use is that of one node." flush>
      <CeilingTable room={tenant} actions={{ header: 'Actions', kind: 'actions', cell: edit }} />
      {editing && <CeilingDialog ceiling={editing} change={change} onClose={() => setEditing(undefined)} />}
    </Card>
  );
}
