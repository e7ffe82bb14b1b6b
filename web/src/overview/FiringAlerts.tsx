import { api, call, type Schemas, useQuery } from '../api';
import { formatPercent } from '../lib/format';
import { Badge, Card, Loaded, Time } from '../ui';

const params = { query: { state: 'firing', limit: 5 } } as const;

export function FiringAlerts() {
  const incidents = useQuery(() => call(api.GET('/v1/incidents', { params })), [], { poll: 5000 });
  const all = (
    <a class="small" href="/alerts">
      All alerts
    </a>
  );
  return (
    <Card title="Firing alerts" actions={all} flush>
      <Loaded query={incidents}>
        {({ items }) =>
          items.length > 0 ? (
            <ol class="ranking" aria-label="Firing alerts">
              {items.map((incident) => (
                <Firing key={incident.id} incident={incident} />
              ))}
            </ol>
          ) : (
            <p class="ranking-empty">No alert is firing.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

function causeOf({ type, breaker, threshold }: Schemas['Incident']): string {
  if (type !== 'breaker') return `Above ${formatPercent(threshold)}`;
  return breaker ? `${breaker.rule} opened` : 'More breakers opened';
}

function Firing({ incident }: { incident: Schemas['Incident'] }) {
  return (
    <li>
      <a href={`/alerts/incidents/${incident.id}`}>
        <span class="grow">
          <span class="truncate">{incident.alert}</span>
          <span class="truncate muted small">
            {causeOf(incident)} · began <Time at={incident.started_at} />
          </span>
        </span>
        <Badge tone="danger">
          {incident.reading ? `${formatPercent(incident.reading.reject_rate)} rejected` : 'Firing'}
        </Badge>
      </a>
    </li>
  );
}
