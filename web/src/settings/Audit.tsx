import { api, call, type Schemas, usePagedQuery } from '../api';
import { formatNumber } from '../lib/format';
import { useSession } from '../lib/session';
import { useUrlState } from '../lib/url';
import { Badge, Button, Card, type Column, Empty, Loaded, Pager, SearchField, Table, Time } from '../ui';

type Entry = Schemas['AuditEntry'];

const columns: Column<Entry>[] = [
  { header: 'Change', cell: (entry) => <Change entry={entry} /> },
  { header: 'By', optional: true, cell: ({ actor }) => <span class="wrap-anywhere">{actor}</span> },
  { header: 'When', cell: ({ at }) => <Time at={at} /> },
];

/** A grant has no name, so its entry says what it did. */
function grantInWords({ action, details: { amount, ...rest }, target }: Entry): Entry['details'] {
  const credit = amount ? `${formatNumber(Number(amount))} of credit` : 'credit';
  const deed = action === 'grant.voided' ? `Voided what was left of ${credit} for` : `Added ${credit} for`;
  return { ...rest, name: `${deed} ${target}` };
}

function Change({ entry }: { entry: Entry }) {
  const { tenant } = useSession().me;
  const { name = entry.details.email, ...details } = entry.action.startsWith('grant.')
    ? grantInWords(entry)
    : entry.details;
  const fields = Object.entries(details).filter(([, value]) => value !== name);
  const facts = fields.map(([field, value]) => `${field.replaceAll('_', ' ')}: ${value}`);
  const ends = /deleted|revoked|removed|withdrawn|voided/.test(entry.action);
  return (
    <div class="wrap-anywhere">
      <Badge tone={ends ? 'danger' : 'neutral'}>{entry.action}</Badge>{' '}
      <strong title={entry.target}>{name ?? (entry.target === tenant.id ? tenant.name : entry.target)}</strong>
      <p class="muted small">{facts.join(' · ')}</p>
      <p class="muted small narrow-only">By {entry.actor}</p>
    </div>
  );
}

export function Audit() {
  const [{ search }, update] = useUrlState({ search: '' });
  const entries = usePagedQuery(
    (cursor) => call(api.GET('/v1/audit', { params: { query: { search: search || undefined, cursor, limit: 50 } } })),
    [search],
  );
  const empty = search ? (
    <Empty
      title="No change matches this search"
      action={<Button onClick={() => update({ search: '' })}>Clear search</Button>}
    />
  ) : (
    <Empty icon="book" title="Nothing has been changed yet" />
  );
  return (
    <Card
      title="Audit log"
      description="Every change by a member, a token or the operator, kept for 400 days."
      actions={<SearchField label="Search changes" value={search} onChange={(search) => update({ search })} />}
      flush
    >
      <Loaded query={entries}>
        {({ items }) =>
          items.length > 0 ? <Table label="Audit log" columns={columns} rows={items} rowKey={({ id }) => id} /> : empty
        }
      </Loaded>
      <Pager paging={entries.paging} />
    </Card>
  );
}
