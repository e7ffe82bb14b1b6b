import { api, call, useQuery } from '../api';
import { rangeOptions } from '../lib/range';
import { useSession } from '../lib/session';
import { Download } from '../shared/Download';
import { Card, Empty, LinkButton, Loaded, PageHeader, Segmented } from '../ui';
import { Filters } from './Filters';
import { FiringAlerts } from './FiringAlerts';
import './overview.css';
import { BusiestKeys, RejectedSubjects, RejectingRules } from './rankings';
import { queryOf, useScope } from './scope';
import { Traffic } from './Traffic';

export default function Overview() {
  const keys = useQuery(hasKeys, []);
  return (
    <>
      <PageHeader
        title="Overview"
        description="What your limits allow and reject, as it happens."
        actions={keys.data && <RangeActions />}
      />
      <Loaded query={keys}>{(any) => (any ? <Dashboard /> : <FirstRun />)}</Loaded>
    </>
  );
}

/** Revoked keys count too: their traffic is still worth showing. */
async function hasKeys() {
  const lists = await Promise.all(
    [false, true].map((revoked) => call(api.GET('/v1/keys', { params: { query: { revoked, limit: 1 } } }))),
  );
  return lists.some(({ items }) => items.length > 0);
}

function RangeActions() {
  const [scope, update] = useScope();
  return (
    <>
      <Segmented
        label="Time range"
        options={rangeOptions}
        value={scope.from ? '' : scope.range}
        onChange={(range) => update({ range, from: '', to: '' })}
      />
      <Download
        name="usage.csv"
        request={() => api.GET('/v1/usage/export', { params: { query: queryOf(scope) }, parseAs: 'blob' })}
      />
    </>
  );
}

function Dashboard() {
  return (
    <>
      <Filters />
      <Traffic />
      <div class="columns">
        <BusiestKeys />
        <RejectingRules />
        <RejectedSubjects />
        <FiringAlerts />
      </div>
    </>
  );
}

function FirstRun() {
  const { canEdit } = useSession();
  const action = canEdit && (
    <LinkButton variant="primary" href="/start">
      Get started
    </LinkButton>
  );
  return (
    <Card flush>
      <Empty icon="key" title="Set up your first limit" action={action}>
        {canEdit
          ? 'Choose a plan, create a key and send a check. It shows here at once.'
          : 'Your team has no API key yet. An editor or an owner can create one.'}
      </Empty>
    </Card>
  );
}
