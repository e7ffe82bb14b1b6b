import { useState } from 'preact/hooks';
import { allPlans, useQuery } from '../api';
import { useSession } from '../lib/session';
import { useUrlState } from '../lib/url';
import { idInPlaceOfSecret } from '../shared/links';
import { NewButton } from '../shared/NewButton';
import { PlanSelect } from '../shared/PlanSelect';
import { Button, Card, Empty, LinkButton, Loaded, PageHeader, Pager, SearchField, Segmented } from '../ui';
import { CreateKey } from './KeyDialogs';
import { KeyTable, useKeys } from './KeyTable';

const noFilters = { search: '', plan: '', status: 'current' };

const statuses = [
  { value: 'current', label: 'Current' },
  { value: 'revoked', label: 'Revoked' },
];

function NoKeys({ create }: { create: () => void }) {
  const { canEdit } = useSession();
  const plans = useQuery(allPlans, []);
  const action = (hasPlan: boolean) =>
    hasPlan ? (
      <Button onClick={create}>Create your first key</Button>
    ) : (
      <LinkButton href="/start">Start with a plan</LinkButton>
    );
  return (
    <Loaded query={plans}>
      {({ length }) => (
        <Empty icon="key" title="No keys yet" action={canEdit && action(length > 0)}>
          Your application sends a key with each check, and the key’s plan sets the limits.
        </Empty>
      )}
    </Loaded>
  );
}

export function KeyList() {
  const [{ search, plan, status }, setFilters] = useUrlState(noFilters);
  const [creating, setCreating] = useState(false);
  const revoked = status === 'revoked';
  const keys = useKeys({ search: search.trim() || undefined, plan: plan || undefined, revoked });
  const create = () => setCreating(true);

  const empty =
    search || plan || revoked ? (
      <Empty title="No keys match" action={<Button onClick={() => setFilters(noFilters)}>Clear filters</Button>}>
        Search finds part of a name, an owner or an id, or a secret.
      </Empty>
    ) : (
      <NoKeys create={create} />
    );
  return (
    <>
      <PageHeader
        title="Keys"
        description="What your applications send with each check."
        actions={<NewButton noun="key" onClick={create} />}
      />
      <Card flush>
        <div class="toolbar">
          <SearchField
            label="Search keys"
            value={search}
            onChange={(text) => void idInPlaceOfSecret(text).then((search) => setFilters({ search }))}
          />
          <PlanSelect hideLabel none="All plans" value={plan} onChange={(plan) => setFilters({ plan })} />
          <Segmented label="Status" options={statuses} value={status} onChange={(status) => setFilters({ status })} />
        </div>
        <Loaded query={keys}>{({ items }) => (items.length > 0 ? <KeyTable keys={items} /> : empty)}</Loaded>
        <Pager paging={keys.paging} />
      </Card>
      {creating && <CreateKey plan={plan} onChange={keys.refresh} onClose={() => setCreating(false)} />}
    </>
  );
}
