import { api, call, type Schemas, useQuery } from '../api';
import { formatNumber } from '../lib/format';
import { breakerStates } from '../lib/reasons';
import { spansOwners } from '../plans/model/draft';
import { Badge, Meter, Notice, Table, Time } from '../ui';
import './decisions.css';

type Counter = Schemas['RuleStanding'];

/** The counters that a check with some key would touch. */
export interface Whose {
  keyId: string;
  check: Schemas['Check'];
  /** Also those of the rules whose match it does not fit. */
  everyRule?: boolean;
}

export function useStanding(of: Whose, inputs: unknown[] = []) {
  const params = { path: { id: of.keyId }, query: { every_rule: of.everyRule } };
  const load = () => call(api.POST('/v1/keys/{id}/counters/inspect', { params, body: of.check }));
  return useQuery(load, [of, inputs], { poll: 3000, keepPrevious: true });
}

/** Whose use a counter holds, such as "ip=192.0.2.1 · Shared by all owners". */
export function whoseText(counter: Counter, wholeOwner: string): string {
  if (!spansOwners(counter)) return counter.subject ?? wholeOwner;
  return [counter.subject, 'Shared by all owners'].filter(Boolean).join(' · ');
}

/** A breaker's `limit` and `used` are only its probes. */
export const hasLimit = (counter: Counter) => counter.state === undefined;

function RuleAndSubject(counter: Counter) {
  const { name, shadow, limit, banned_until } = counter;
  return (
    <>
      <strong>{name}</strong> {shadow && <Badge>Shadow</Badge>}
      <div class="muted small wrap-anywhere">{whoseText(counter, 'Whole owner')}</div>
      {capacityOf(counter) > limit && <div class="muted small">{formatNumber(limit)} included</div>}
      {banned_until && (
        <div class="small">
          <Badge tone={shadow ? 'warning' : 'danger'}>{shadow ? 'Would be banned' : 'Banned'}</Badge>{' '}
          <span class="muted">
            ends <Time at={banned_until} />
          </span>
        </div>
      )}
    </>
  );
}

/** With credit or overage, a counter is full only when those are spent too. */
function capacityOf({ used, limit, remaining, credits, overage_limit }: Counter): number {
  return credits !== undefined || overage_limit ? used + remaining : limit;
}

function Use(counter: Counter) {
  const { used, unit, state, waiting } = counter;
  if (state) return <Badge tone={breakerStates[state].tone}>{breakerStates[state].label}</Badge>;
  const capacity = capacityOf(counter);
  const share = capacity > 0 ? used / capacity : 1;
  return (
    <div class="counter-use">
      <span>
        {formatNumber(used)}{' '}
        <span class="muted">
          of {formatNumber(capacity)} {waiting === undefined ? unit : 'inside'}
        </span>
      </span>
      <Meter share={share} tone={share >= 1 ? 'danger' : share >= 0.8 ? 'warning' : 'accent'} />
      {waiting !== undefined && <span class="muted small">{formatNumber(waiting)} waiting</span>}
    </div>
  );
}

function Resets({ used, resets_at, state, waiting }: Counter) {
  // Visitors and probes end these, and no clock.
  if (waiting !== undefined || (state && state !== 'open')) return <span class="muted">–</span>;
  if (used === 0 || !resets_at) return <span class="muted">{used === 0 ? 'Unused' : 'Never'}</span>;
  return Date.parse(resets_at) - Date.now() < 5000 ? (
    <time dateTime={resets_at}>in a moment</time>
  ) : (
    <Time at={resets_at} />
  );
}

export function Counters({ standing, none }: { standing: Schemas['Standing']; none: string }) {
  if (standing.rules.length === 0) return <p class="muted card-body">{none}</p>;
  return (
    <>
      {standing.degraded && (
        <Notice tone="warning">The counter store is not answering. These are one node’s figures.</Notice>
      )}
      <Table
        label="Counters"
        rows={standing.rules}
        rowKey={(counter) => counter.name}
        columns={[
          { header: 'Rule', cell: (counter) => <RuleAndSubject {...counter} /> },
          { header: 'Used', cell: (counter) => <Use {...counter} /> },
          {
            header: 'Remaining',
            kind: 'number',
            optional: true,
            cell: (counter) => (hasLimit(counter) ? formatNumber(counter.remaining) : '–'),
          },
          {
            header: 'Resets',
            kind: 'number',
            cell: (counter) => <Resets {...counter} />,
          },
        ]}
      />
    </>
  );
}
