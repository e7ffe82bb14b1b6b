import type { Schemas } from '../api';
import { formatDateTime, formatNumber } from '../lib/format';
import { useNow } from '../lib/now';
import { Badge } from '../ui';
import { type Cycle, type Forecast, forecastOf, roomIn, type Source, sources } from './cycle';
import { cycleText } from './dates';
import './billing.css';

const labels: Record<Source, string> = { included: 'Included', credits: 'Credit', overage: 'Overage' };

/** More digits would claim more than an estimate knows. */
const rough = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

function forecastText(cycle: Cycle, { used, overage, runsOutAt }: Forecast): string {
  if (roomIn(cycle) === 0) return 'Nothing is left to spend in this cycle.';
  const outcome = runsOutAt
    ? `all that is left runs out around ${formatDateTime(Math.round(runsOutAt / 3_600_000) * 3_600_000)}`
    : `about ${rough.format(used)} by the cycle’s end`;
  return `Estimate, at the pace so far: ${outcome}${overage > 0 ? `, with about ${rough.format(overage)} of overage` : ''}.`;
}

function Outlook({ cycle }: { cycle: Cycle }) {
  const forecast = forecastOf(cycle, useNow());
  if (cycle.used === 0) return <p class="muted small">Nothing has been used in this cycle.</p>;
  return <p class="muted small">{forecast ? forecastText(cycle, forecast) : 'It is too early for a forecast.'}</p>;
}

/** A stretch for each source, as long as all that it can give, and filled as far as it is spent. */
function Bar({ cycle: { spent, left } }: { cycle: Cycle }) {
  const sized = sources.map((source) => ({ source, size: spent[source] + left[source] }));
  return (
    <div class="cycle-bar" aria-hidden="true">
      {sized
        .filter(({ size }) => size > 0)
        .map(({ source, size }) => (
          <span key={source} class={`cycle-${source}`} style={{ flexGrow: `${size}` }}>
            <span style={{ width: `${(spent[source] / size) * 100}%` }} />
          </span>
        ))}
    </div>
  );
}

function Legend({ cycle: { spent, left }, hasCredits }: { cycle: Cycle; hasCredits: boolean }) {
  const matters = (source: Source) => spent[source] + left[source] > 0 || (source === 'credits' && hasCredits);
  return (
    <dl class="cycle-legend">
      {sources.filter(matters).map((source) => (
        <div key={source} class={`cycle-${source}`}>
          <dt>{labels[source]}</dt>
          <dd>
            {formatNumber(spent[source])} <span class="muted">used, {formatNumber(left[source])} left</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function CycleBar({ counter, cycle }: { counter: Schemas['RuleStanding']; cycle: Cycle }) {
  return (
    <div class="cycle" role="group" aria-label={`Cycle of ${counter.name}`}>
      <div class="row wrap-anywhere">
        <h3>{counter.name}</h3>
        {counter.shadow && <Badge>Shadow</Badge>}
        <span class="muted small grow">{cycleText(cycle.start, cycle.end)}</span>
        <span>
          <strong>{formatNumber(cycle.used)}</strong> {counter.unit} used
        </span>
      </div>
      <Bar cycle={cycle} />
      <Legend cycle={cycle} hasCredits={counter.credits !== undefined} />
      <Outlook cycle={cycle} />
    </div>
  );
}
