import { api, call, type Schemas } from '../api';
import { formatNumber, formatPercent, plural, shareOf } from '../lib/format';
import { Button, Card, Empty, LinkButton, Loaded, Notice, Stat } from '../ui';
import { UsageChart } from '../ui/TimeChart';
import { Reasons } from './Reasons';
import { decisionsOf, isFiltered, noFilters, useFigures, useScope } from './scope';

type Usage = Schemas['Usage'];

export function Traffic() {
  const [scope] = useScope();
  const usage = useFigures(scope, (query) => call(api.GET('/v1/usage', { params: { query } })));
  return (
    <Loaded query={usage}>
      {(data) => (
        <>
          <Totals usage={data} />
          <Reasons of={data.rejected_by} />
          {data.degraded > 0 && <Outage usage={data} />}
          {data.checks > 0 ? <Chart usage={data} /> : <NoChecks />}
        </>
      )}
    </Loaded>
  );
}

function Outage({ usage: { degraded, rejected_by } }: { usage: Usage }) {
  const [scope] = useScope();
  const refused = rejected_by.store_unavailable;
  return (
    <Notice tone="warning">
      The counter store could not be reached for {plural(degraded, 'check')} in this range.{' '}
      {refused > 0 && (
        <>
          <a href={decisionsOf(scope, { reason: 'store_unavailable' })}>{formatNumber(refused)} got a 503</a>, as their
          plan asks.
        </>
      )}
    </Notice>
  );
}

function Totals({ usage }: { usage: Usage }) {
  const { checks, allowed, rejected, rejected_by, would_reject, step, series } = usage;
  const peak = Math.max(0, ...series.map((point) => point.checks));
  const withShadow = formatPercent(shareOf(rejected + would_reject, checks));
  return (
    <div class="stats">
      <Stat label="Checks" value={formatNumber(checks)} note={`Peak of ${formatNumber(peak)} in ${step}`} />
      <Stat
        label="Allowed"
        value={formatNumber(allowed)}
        note={`${formatPercent(shareOf(allowed, checks))} of all checks`}
      />
      <Stat
        label="Rejected"
        value={formatNumber(rejected)}
        note={`${formatNumber(rejected_by.denied)} blocked or disabled`}
      />
      <Stat
        label="Reject rate"
        value={formatPercent(shareOf(rejected, checks))}
        note={would_reject > 0 ? `${withShadow} with shadow rules` : 'Rejected ÷ all checks'}
      />
    </div>
  );
}

/** A dragged span, widened to what the chart and the rankings can all tell apart. */
function wholeSteps({ series, from: start, to: end }: Usage, from: Date, to: Date) {
  const step = Math.max((Date.parse(end) - Date.parse(start)) / series.length, 60_000);
  const at = (steps: number) => new Date(steps * step).toISOString();
  return { from: at(Math.floor(from.getTime() / step)), to: at(Math.ceil(to.getTime() / step)) };
}

function Chart({ usage }: { usage: Usage }) {
  const [scope, update] = useScope();
  return (
    <Card
      title="Traffic"
      description={`Checks per ${usage.step}. Drag across the chart to zoom in.`}
      actions={
        <LinkButton small href={decisionsOf(scope)}>
          View decisions
        </LinkButton>
      }
    >
      <UsageChart usage={usage} height={220} onSelect={(from, to) => update(wholeSteps(usage, from, to))} />
    </Card>
  );
}

function NoChecks() {
  const [scope, update] = useScope();
  return (
    <Card flush>
      {isFiltered(scope) ? (
        <Empty
          title="No checks match these filters"
          action={<Button onClick={() => update(noFilters)}>Clear filters</Button>}
        />
      ) : (
        <Empty
          icon="overview"
          title="No checks in this time range"
          action={<LinkButton href="/keys">View keys</LinkButton>}
        >
          Send one to <code>POST /v1/check</code> with an API key, and it shows here within seconds.
        </Empty>
      )}
    </Card>
  );
}
