import { api, call, type Schemas, usePagedQuery, useQuery } from '../api';
import { formatDateTime, formatNumber, formatPercent, plural, shareOf } from '../lib/format';
import { millisecondsIn } from '../lib/range';
import { href } from '../lib/url';
import { OwnerLink, PlanLink } from '../shared/links';
import { Unavailable } from '../shared/Unavailable';
import { Card, Facts, LinkButton, Loaded, Notice, PageHeader, Pager, Stat, Table, type Tone } from '../ui';
import { overflowNoun } from './breaker';
import { durationText, IncidentState, readingText } from './Incidents';
import { percentOf } from './lists';
import { crossingText } from './quota';

type Incident = Schemas['Incident'];

const back = { href: '/alerts/incidents', label: 'Incidents' };
const poll = 3000;

const events: Record<Schemas['IncidentEvent']['type'], [Tone, string]> = {
  fired: ['danger', 'Fired'],
  announced: ['warning', 'Announced after a mute, or to a new channel'],
  reminded: ['warning', 'Still firing'],
  resolved: ['success', 'Resolved'],
  alert_edited: ['neutral', 'Closed because the alert was edited'],
  alert_deleted: ['neutral', 'Closed because the alert was deleted'],
  reached: ['warning', 'Quota reached'],
};

/** The log's rejections up to the incident's end, from the start of the window that set it off. */
function logOf({ started_at, ended_at, window = '' }: Incident, filters: Record<string, string | undefined> = {}) {
  const from = new Date(Date.parse(started_at) - millisecondsIn(window)).toISOString();
  return href('/decisions', { result: 'rejected', ...filters, from, to: ended_at });
}

function HistoryEntry({ type, at, reading, notified, window }: Schemas['IncidentEvent'] & { window?: string }) {
  const [tone, title] = events[type];
  return (
    <li class={`tone-${tone}`}>
      <div class="row">
        <strong>{title}</strong>
        <time class="muted small" dateTime={at}>
          {formatDateTime(at)}
        </time>
      </div>
      <p class="muted">
        {reading && reading.checks > 0 && `${readingText(reading)} in the ${window} before this. `}
        {notified > 0 ? `Notice queued for ${plural(notified, 'channel')}.` : 'Nobody was notified.'}
      </p>
    </li>
  );
}

function History({ incident: { id, alert_id, type, window } }: { incident: Incident }) {
  const load = (cursor?: string) =>
    call(api.GET('/v1/incidents/{id}/events', { params: { path: { id }, query: { cursor } } }));
  const history = usePagedQuery(load, [id], { poll });
  const deliveries = href('/alerts/deliveries', { thread: type === 'quota' ? id : alert_id });
  return (
    <Card
      title="History"
      actions={
        <LinkButton small href={deliveries}>
          Deliveries
        </LinkButton>
      }
    >
      <Loaded query={history}>
        {({ items }) => (
          <ol class="incident-history" aria-label="History">
            {items.map((event) => (
              <HistoryEntry key={event.type + event.at} {...event} window={window} />
            ))}
          </ol>
        )}
      </Loaded>
      <Pager paging={history.paging} />
    </Card>
  );
}

function TopRules({ incident }: { incident: Incident }) {
  const rules = incident.top_rules ?? [];
  if (rules.length === 0) return <p class="muted card-body">No rule rejected these checks. A deny list may have.</p>;
  return (
    <Table
      label="Top rules"
      rows={rules}
      rowKey={({ plan, rule }) => `${plan}/${rule}`}
      columns={[
        { header: 'Rule', cell: ({ plan, rule }) => <a href={logOf(incident, { plan, rule })}>{rule}</a> },
        { header: 'Plan', cell: ({ plan }) => <PlanLink plan={plan} /> },
        { header: 'Rejected', kind: 'number', cell: ({ rejected }) => formatNumber(rejected) },
      ]}
    />
  );
}

function TopSubjects({ incident }: { incident: Incident }) {
  const subjects = incident.top_subjects ?? [];
  if (subjects.length === 0)
    return <p class="muted card-body">None are on record. Subjects are kept only as long as the decision log.</p>;
  const link = ({ subject, key, rule, user, ip }: Schemas['SubjectRejections']) => (
    <a class="mono wrap-anywhere" href={logOf(incident, { key, rule, user, ip })}>
      {subject || 'Whole owner'}
    </a>
  );
  return (
    <Table
      label="Top subjects"
      rows={subjects}
      rowKey={({ key, plan, rule, subject }) => `${key}/${plan}/${rule}/${subject}`}
      columns={[
        { header: 'Subject', cell: link },
        { header: 'Rule', optional: true, cell: ({ rule }) => rule || 'Deny list' },
        { header: 'Owner or key', optional: true, cell: ({ owner }) => <OwnerLink owner={owner} /> },
        {
          header: 'Rejected',
          kind: 'number',
          cell: (row) => formatNumber(row.rejected) + (row.rejected_at_most > row.rejected ? '+' : ''),
        },
      ]}
    />
  );
}

function RateDetails({ incident, reading }: { incident: Incident; reading: Schemas['AlertReading'] }) {
  const span = `the ${incident.window} before it fired`;
  return (
    <>
      <div class="stats">
        <Stat
          label="Rate at the start"
          value={formatPercent(reading.reject_rate)}
          note={`In ${span}. The threshold is ${percentOf(incident.threshold)}%`}
        />
        <Stat
          label="Rejected"
          value={formatNumber(reading.rejected)}
          note={`of ${plural(reading.checks, 'check')} in ${span}`}
        />
        <Stat
          label="Duration"
          value={durationText(incident)}
          note={incident.ended_at ? `Ended ${formatDateTime(incident.ended_at)}` : 'So far'}
        />
      </div>
      <div class="columns">
        <Card flush title="Top rules" description={`In ${span}. Several rules can reject one check.`}>
          <TopRules incident={incident} />
        </Card>
        <Card
          flush
          title="Top subjects"
          description={`In the whole minutes or hours around ${span}, so counts can be higher.`}
        >
          <TopSubjects incident={incident} />
        </Card>
      </div>
    </>
  );
}

/** Credit and overage lie past the limit, so a share of it would say little about them. */
function usedText({ on, used, limit, unit = '' }: Schemas['QuotaUse']): string {
  if (on && on !== 'usage') return `${formatNumber(used)} ${unit} (limit ${formatNumber(limit)})`;
  return `${formatNumber(used)} of ${formatNumber(limit)} ${unit} (${formatPercent(shareOf(used, limit))})`;
}

function QuotaDetails({ incident, quota }: { incident: Incident; quota: Schemas['QuotaUse'] }) {
  return (
    <Card title="Quota" description={`As it was when ${crossingText(quota, incident.threshold)}.`}>
      <Facts
        facts={{
          Used: usedText(quota),
          'Credit left': quota.credits === undefined ? undefined : formatNumber(quota.credits),
          Overage: quota.overage === undefined ? undefined : formatNumber(quota.overage),
          Owner: quota.owner ? <OwnerLink owner={quota.owner} /> : 'All owners together',
          Subject: incident.subject && <code>{incident.subject}</code>,
          Plan: <PlanLink plan={quota.plan} />,
          Rule: quota.rule,
          Resets: formatDateTime(quota.resets_at),
        }}
      />
    </Card>
  );
}

function BreakerDetails({ incident, breaker }: { incident: Incident; breaker: NonNullable<Incident['breaker']> }) {
  const { plan, rule, owner } = breaker;
  const refused = (
    <LinkButton small icon="decisions" href={logOf(incident, { reason: 'circuit_open', plan, rule, owner })}>
      Refused checks
    </LinkButton>
  );
  return (
    <Card title="Circuit breaker" actions={refused}>
      <Facts
        facts={{
          Rule: rule,
          Plan: <PlanLink plan={plan} />,
          Owner: owner ? <OwnerLink owner={owner} /> : 'All owners together',
          Subject: incident.subject && <code>{incident.subject}</code>,
          Duration: `${durationText(incident)}${incident.ended_at ? '' : ' so far'}`,
        }}
      />
    </Card>
  );
}

export function IncidentPage({ id }: { id: string }) {
  const query = useQuery(() => call(api.GET('/v1/incidents/{id}', { params: { path: { id } } })), [id], { poll });
  const incident = query.data;
  if (!incident) return <Unavailable noun="Incident" query={query} back={back} />;
  const { reading, quota, breaker, overflow } = incident;
  return (
    <>
      <PageHeader
        title={incident.alert}
        description={`Started ${formatDateTime(incident.started_at)}`}
        back={back}
        badge={<IncidentState state={incident.state} />}
        actions={
          reading && (
            <LinkButton icon="decisions" href={logOf(incident)}>
              Rejected checks, whole incident
            </LinkButton>
          )
        }
      />
      {query.error && <Notice tone="warning">This may be out of date. {query.error.message}</Notice>}
      {Boolean(overflow) && (
        <Notice tone="warning">
          This alert has had its 100 incidents for the hour. This one stands for{' '}
          {plural(overflow ?? 0, overflowNoun(incident))}.
        </Notice>
      )}
      {reading && <RateDetails incident={incident} reading={reading} />}
      {quota && <QuotaDetails incident={incident} quota={quota} />}
      {breaker && <BreakerDetails incident={incident} breaker={breaker} />}
      <History incident={incident} />
    </>
  );
}
