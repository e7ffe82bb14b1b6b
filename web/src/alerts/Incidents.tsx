import { api, call, type Schemas, usePagedQuery, useQuery } from '../api';
import { formatDuration, formatPercent, plural } from '../lib/format';
import { useUrlState } from '../lib/url';
import { Badge, Button, Card, Empty, LinkButton, Loaded, Pager, Segmented, Select, Table, Time } from '../ui';
import { breakerSummary, overflowNoun } from './breaker';
import { Header } from './Header';
import { allAlerts, choices } from './lists';
import { quotaSummary } from './quota';

type Incident = Schemas['Incident'];

const noFilters = { state: '', alert: '' };
const stateNames = { firing: 'Firing', resolved: 'Resolved', reached: 'Quota reached' };
const tones = { firing: 'danger', resolved: 'success', reached: 'warning' } as const;
const states = [{ value: '', label: 'All' }, ...Object.entries(stateNames).map(([value, label]) => ({ value, label }))];

export const IncidentState = ({ state }: Pick<Incident, 'state'>) => (
  <Badge tone={tones[state]}>{stateNames[state]}</Badge>
);

export const readingText = ({ reject_rate, checks }: Schemas['AlertReading']) =>
  `${formatPercent(reject_rate)} of ${plural(checks, 'check')} rejected`;

export function durationText({ started_at, ended_at }: Incident) {
  const length = (ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at);
  return formatDuration(Math.max(Math.round(length / 1000), 1) * 1000);
}

function summaryOf(incident: Incident) {
  const { reading, quota, breaker, subject, overflow } = incident;
  if (overflow) return plural(overflow, overflowNoun(incident));
  if (breaker) return breakerSummary(breaker, subject);
  if (quota) return quotaSummary(quota);
  return reading && readingText(reading);
}

function IncidentTable({ incidents }: { incidents: Incident[] }) {
  return (
    <Table
      label="Incidents"
      rows={incidents}
      rowKey={(incident) => incident.id}
      columns={[
        {
          header: 'Alert',
          cell: ({ id, alert }) => (
            <a class="wrap-anywhere" href={`/alerts/incidents/${id}`}>
              {alert}
            </a>
          ),
        },
        { header: 'State', cell: IncidentState },
        { header: 'What happened', optional: true, cell: summaryOf },
        { header: 'Started', cell: ({ started_at }) => <Time at={started_at} /> },
        {
          header: 'Duration',
          optional: true,
          cell: (incident) => (incident.type === 'quota' ? '–' : durationText(incident)),
        },
      ]}
    />
  );
}

export function Incidents() {
  const [{ state, alert }, setFilters] = useUrlState(noFilters);
  const alerts = useQuery(allAlerts, []);
  const query = { state: (state || undefined) as Incident['state'] | undefined, alert: alert || undefined, limit: 25 };
  const incidents = usePagedQuery(
    (cursor) => call(api.GET('/v1/incidents', { params: { query: { ...query, cursor } } })),
    [query],
    { poll: 3000 },
  );
  const empty =
    state || alert ? (
      <Empty title="No incidents match" action={<Button onClick={() => setFilters(noFilters)}>Clear filters</Button>} />
    ) : (
      <Empty icon="check" title="No incidents" action={<LinkButton href="/alerts">Review the rules</LinkButton>}>
        Each time an alert goes off, it leaves an incident here.
      </Empty>
    );
  return (
    <>
      <Header tab="/alerts/incidents" />
      <Card flush>
        <div class="toolbar">
          <Segmented label="State" options={states} value={state} onChange={(state) => setFilters({ state })} />
          <Select
            label="Alert"
            hideLabel
            options={choices('All alerts', alerts.data)}
            value={alert}
            onChange={(alert) => setFilters({ alert })}
          />
        </div>
        <Loaded query={incidents}>
          {({ items }) => (items.length > 0 ? <IncidentTable incidents={items} /> : empty)}
        </Loaded>
        <Pager paging={incidents.paging} />
      </Card>
    </>
  );
}
