import { api, call, type Schemas, usePagedQuery, useQuery } from '../api';
import { formatNumber } from '../lib/format';
import { useUrlState } from '../lib/url';
import { Badge, Button, Card, Empty, LinkButton, Loaded, Notice, Pager, Segmented, Select, Table, Time } from '../ui';
import { Header } from './Header';
import { allChannels, type Channel, choices } from './lists';

type Delivery = Schemas['Delivery'];

const noFilters = { status: '', channel: '', thread: '' };
const statusNames = { pending: 'Pending', delivered: 'Delivered', failed: 'Failed' };
const tones = { pending: 'warning', delivered: 'success', failed: 'danger' } as const;
const statuses = [
  { value: '', label: 'All' },
  ...Object.entries(statusNames).map(([value, label]) => ({ value, label })),
];
const notices: Record<string, string> = {
  'alert.firing': 'Alert firing',
  'alert.resolved': 'Alert resolved',
  'quota.reached': 'Quota reached',
  'statement.final': 'Final statement',
};

/** A notice's thread is its statement, its incident if it is of a quota, or else its alert. */
function subjectOf({ type, thread }: Delivery): string {
  if (type === 'statement.final') return '/billing?final=true';
  return type === 'quota.reached' ? `/alerts/incidents/${thread}` : `/alerts/incidents?alert=${thread}`;
}

function NoticeLink(delivery: Delivery) {
  const { type, thread } = delivery;
  // A test of a PagerDuty channel that failed leaves its resolve to the outbox. No alert stands behind it.
  if (thread.startsWith('test_')) return <>Test resolved</>;
  return (
    <>
      <a href={subjectOf(delivery)}>{notices[type] ?? type}</a>
      {type === 'statement.final' && <div class="muted mono wrap-anywhere">{thread}</div>}
    </>
  );
}

function Outcome({ status, last_error, next_try_at }: Delivery) {
  return (
    <>
      <Badge tone={tones[status]}>{statusNames[status]}</Badge>{' '}
      {next_try_at && (
        <span class="muted small">
          next try <Time at={next_try_at} />
        </span>
      )}
      {last_error && <p class="muted small wrap-anywhere">Last error: {last_error}</p>}
    </>
  );
}

function DeliveryTable({ deliveries, channels = [] }: { deliveries: Delivery[]; channels?: Channel[] }) {
  return (
    <Table
      label="Deliveries"
      rows={deliveries}
      rowKey={(delivery) => delivery.id}
      columns={[
        { header: 'Notice', cell: NoticeLink },
        { header: 'Channel', cell: ({ channel }) => channels.find(({ id }) => id === channel)?.name ?? channel },
        { header: 'Status', cell: Outcome },
        { header: 'Tries', kind: 'number', optional: true, cell: ({ attempts }) => formatNumber(attempts) },
        { header: 'Queued', kind: 'number', optional: true, cell: ({ created_at }) => <Time at={created_at} /> },
      ]}
    />
  );
}

export function Deliveries() {
  const [{ status, channel, thread }, setFilters] = useUrlState(noFilters);
  const channels = useQuery(allChannels, []);
  const query = {
    status: (status || undefined) as Delivery['status'] | undefined,
    channel: channel || undefined,
    thread: thread || undefined,
    limit: 25,
  };
  const deliveries = usePagedQuery(
    (cursor) => call(api.GET('/v1/deliveries', { params: { query: { ...query, cursor } } })),
    [query],
    { poll: 3000 },
  );
  const empty =
    status || channel || thread ? (
      <Empty
        title="No deliveries match"
        action={<Button onClick={() => setFilters(noFilters)}>Clear filters</Button>}
      />
    ) : (
      <Empty
        icon="bell"
        title="Nothing has been sent"
        action={<LinkButton href="/alerts/channels">Review the channels</LinkButton>}
      >
        Each notice to a channel is listed here for 30 days, with its tries and errors. Tests are not.
      </Empty>
    );
  return (
    <>
      <Header tab="/alerts/deliveries" />
      <Card flush>
        <div class="toolbar">
          <Segmented label="Status" options={statuses} value={status} onChange={(status) => setFilters({ status })} />
          <Select
            label="Channel"
            hideLabel
            options={choices('All channels', channels.data)}
            value={channel}
            onChange={(channel) => setFilters({ channel })}
          />
        </div>
        {thread && (
          <Notice
            tone="neutral"
            action={
              <Button small onClick={() => setFilters({ thread: '' })}>
                Show all
              </Button>
            }
          >
            These are the notices of one alert or statement only.
          </Notice>
        )}
        <Loaded query={deliveries}>
          {({ items }) => (items.length > 0 ? <DeliveryTable deliveries={items} channels={channels.data} /> : empty)}
        </Loaded>
        <Pager paging={deliveries.paging} />
      </Card>
    </>
  );
}
