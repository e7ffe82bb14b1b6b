import { useState } from 'preact/hooks';
import { api, call, type Schemas, usePagedQuery, useQuery } from '../api';
import { formatNumber, plural } from '../lib/format';
import { useSession } from '../lib/session';
import { href } from '../lib/url';
import {
  Badge,
  Button,
  Card,
  type Column,
  Confirm,
  Dialog,
  Empty,
  LinkButton,
  Loaded,
  PageHeader,
  Pager,
  Table,
  Time,
  toast,
} from '../ui';
import { NewPlan } from './NewPlan';
import { deletePlan, loadTraffic } from './requests';
import { Traffic } from './Traffic';
import { unsaved } from './unsaved';

type Summary = Schemas['PlanSummary'];

export function PlanList() {
  const { canEdit } = useSession();
  const plans = usePagedQuery((cursor) => call(api.GET('/v1/plans', { params: { query: { cursor, limit: 50 } } })), []);
  const traffic = useQuery(() => loadTraffic('plan'), [], { poll: 10_000 });
  const [creating, setCreating] = useState(false);
  const [doomed, setDoomed] = useState<Summary>();

  const columns: (Column<Summary> | false)[] = [
    { header: 'Plan', cell: (plan) => <PlanName plan={plan} /> },
    { header: 'Last hour', cell: (plan) => <Traffic traffic={traffic} name={plan.name} /> },
    {
      header: 'Changed',
      optional: true,
      cell: (plan) => (
        <>
          <Time at={plan.updated_at} />
          <span class="muted small truncate">{plan.author}</span>
        </>
      ),
    },
    {
      header: 'Keys',
      kind: 'number',
      optional: true,
      cell: (plan) => <a href={keysOf(plan)}>{formatNumber(plan.key_count)}</a>,
    },
    canEdit && {
      header: 'Actions',
      kind: 'actions',
      cell: (plan) => (
        <Button variant="ghost" small icon="trash" aria-label={`Delete ${plan.name}`} onClick={() => setDoomed(plan)} />
      ),
    },
  ];
  const create = (label: string) =>
    canEdit && (
      <Button variant="primary" icon="plus" onClick={() => setCreating(true)}>
        {label}
      </Button>
    );

  return (
    <>
      <PageHeader
        title="Plans"
        description="A plan is a list of limits. Every API key is on one."
        actions={create('New plan')}
      />
      <Card flush>
        <Loaded query={plans}>
          {({ items }) =>
            items.length > 0 ? (
              <Table label="Plans" rows={items} rowKey={(plan) => plan.name} columns={columns} />
            ) : (
              <Empty icon="plans" title="No plans yet" action={create('Create a plan')}>
                {canEdit
                  ? 'Pick a starter for an API, a SaaS product, sign-ins or an LLM, and adjust its limits.'
                  : 'An editor or an owner of your team can create one.'}
              </Empty>
            )
          }
        </Loaded>
        <Pager paging={plans.paging} />
      </Card>
      {creating && <NewPlan onClose={() => setCreating(false)} />}
      {doomed && <DeletePlan plan={doomed} onDeleted={plans.refresh} onClose={() => setDoomed(undefined)} />}
    </>
  );
}

const keysOf = (plan: Summary) => href('/keys', { plan: plan.name });

function PlanName({ plan }: { plan: Summary }) {
  return (
    <>
      <div class="row">
        <a class="wrap-anywhere" href={`/plans/${plan.name}`}>
          {plan.name}
        </a>
        {unsaved.has(plan.name) && <Badge tone="warning">Unsaved changes</Badge>}
      </div>
      <span class="muted small">
        {plural(plan.rule_count, 'rule')} · version {plan.version}
      </span>
    </>
  );
}

function DeletePlan({ plan, onDeleted, onClose }: { plan: Summary; onDeleted: () => void; onClose: () => void }) {
  if (plan.key_count > 0) {
    return (
      <Dialog title={`${plan.name} is in use`} onClose={onClose}>
        <p>It has {plural(plan.key_count, 'live key')}. A plan can be deleted once its keys are moved or revoked.</p>
        <div class="dialog-actions">
          <LinkButton variant="primary" href={keysOf(plan)}>
            Show its keys
          </LinkButton>
        </div>
      </Dialog>
    );
  }
  const remove = async () => {
    await deletePlan(plan.name);
    unsaved.delete(plan.name);
    toast(`Deleted ${plan.name}.`);
    onDeleted();
  };
  return (
    <Confirm title={`Delete ${plan.name}?`} confirm="Delete plan" action={remove} onClose={onClose}>
      <p>No key uses it. Its history is kept, and comes back if you create a plan with this name.</p>
    </Confirm>
  );
}
