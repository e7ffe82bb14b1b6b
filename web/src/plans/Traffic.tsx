import type { Query, Schemas } from '../api';
import { formatNumber, formatPercent, plural, shareOf } from '../lib/format';
import { Meter } from '../ui';

export type TrafficQuery = Query<Map<string, Schemas['UsageGroup']>>;

/** The checks of one plan or rule, and the share of them that it rejected or, in shadow mode, would have. */
export function Traffic({ traffic, name }: { traffic: TrafficQuery; name: string }) {
  const usage = traffic.data?.get(name);
  if (!usage?.checks) {
    const absence = traffic.data ? 'No checks' : traffic.error ? 'Traffic unavailable' : '…';
    return <span class="plan-traffic muted small">{absence}</span>;
  }
  const shadowed = usage.rejected === 0 && usage.would_reject > 0;
  const refused = shadowed ? usage.would_reject : usage.rejected;
  const share = shareOf(refused, usage.checks);
  return (
    <span
      class="plan-traffic small"
      title={`${formatNumber(refused)} of ${formatNumber(usage.checks)} in the last hour`}
    >
      <span>{plural(usage.checks, 'check')}</span>
      <Meter share={share} tone={shadowed ? 'warning' : 'danger'} />
      <span class="muted">
        {formatPercent(share)} {shadowed ? 'would be rejected' : 'rejected'}
      </span>
    </span>
  );
}
