import { useState } from 'preact/hooks';
import { api, call, useQuery } from '../api';
import { Grants } from '../billing/Grants';
import { OwnerStatements } from '../billing/OwnerStatements';
import { CreateKey } from '../keys/KeyDialogs';
import { hasExpired, KeyTable, useKeys } from '../keys/KeyTable';
import { useSession } from '../lib/session';
import { DecisionsButton, Traffic } from '../shared/Traffic';
import { Badge, Button, Card, Empty, Loaded, Notice, PageHeader, Pager } from '../ui';
import { loadTerms } from './directory';
import { Quota } from './Quota';
import { creditRulesOf } from './rules';
import { Terms } from './Terms';

/** Keys of one owner on one plan have the same counters, so any one of them can read those. */
async function loadKeyForEachPlan(owner: string) {
  const { items } = await call(api.GET('/v1/keys', { params: { query: { owner, limit: 1000 } } }));
  return [...new Map(items.filter((key) => !hasExpired(key)).map((key) => [key.plan, key])).values()];
}

function Credit({ owner, plans }: { owner: string; plans: string[] }) {
  const rules = useQuery(() => creditRulesOf(plans), [plans], { keepPrevious: true });
  return <Grants owner={owner} rules={rules.data ?? []} />;
}

export function OwnerPage({ owner }: { owner: string }) {
  const { canEdit } = useSession();
  const [creating, setCreating] = useState(false);
  const terms = useQuery(() => loadTerms(owner), [owner], { poll: 10_000 });
  const keys = useKeys({ owner });
  const readers = useQuery(() => loadKeyForEachPlan(owner), [owner]);
  const plans = readers.data?.map((key) => key.plan) ?? [];
  // The plan of the terms counts too, so that credit can be added before the first key.
  const allPlans = [...new Set([...plans, ...(terms.data?.plan ? [terms.data.plan] : [])])];
  const suspended = terms.data?.suspended;
  const refresh = () => [terms, keys, readers].forEach((query) => query.refresh());
  const newKey = canEdit && (
    <Button small icon="plus" onClick={() => setCreating(true)}>
      New key
    </Button>
  );

  return (
    <>
      <PageHeader
        title={owner}
        back={{ href: '/owners', label: 'Owners' }}
        badge={suspended && <Badge tone="danger">Suspended</Badge>}
        actions={<DecisionsButton of={{ owner }} />}
      />
      {suspended && (
        <Notice tone="warning">
          This owner is suspended, so checks with all their keys are refused. Their terms can lift that.
        </Notice>
      )}
      <Loaded query={readers}>
        {(found) => found.map((key) => <Quota key={key.id} through={key} terms={terms.data} />)}
      </Loaded>
      <Credit key={owner} owner={owner} plans={allPlans} />
      <OwnerStatements key={`statements of ${owner}`} owner={owner} />
      <Terms owner={owner} query={terms} plans={plans} onChange={refresh} />
      <Card flush title="Keys" actions={Boolean(keys.data?.items.length) && newKey}>
        <Loaded query={keys}>
          {({ items }) =>
            items.length > 0 ? (
              <KeyTable keys={items} hideOwner />
            ) : (
              <Empty icon="key" title="This owner has no keys" action={newKey}>
                With a key, their usage against quota shows here.
              </Empty>
            )
          }
        </Loaded>
        <Pager paging={keys.paging} />
      </Card>
      <Traffic of={{ owner }} />
      {creating && (
        <CreateKey
          owner={owner}
          plan={terms.data?.plan ?? plans[0]}
          onChange={refresh}
          onClose={() => setCreating(false)}
        />
      )}
    </>
  );
}
