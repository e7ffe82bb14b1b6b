import type { Schemas } from '../api';

export type Source = 'included' | 'credits' | 'overage';

/** In the order in which they meet a charge. */
export const sources: Source[] = ['included', 'credits', 'overage'];

/** An owner's present cycle of one calendar rule. */
export interface Cycle {
  start: number;
  end: number;
  used: number;
  spent: Record<Source, number>;
  left: Record<Source, number>;
}

/** Only a calendar rule with one counter for each owner is billed. */
export function cycleOf(counter: Schemas['RuleStanding']): Cycle | undefined {
  const { started_at, resets_at, used, limit, credits = 0, overage = 0, overage_limit = 0 } = counter;
  if (!started_at || counter.by?.length || counter.scope) return undefined;
  const included = counter.included ?? used;
  return {
    start: Date.parse(started_at),
    end: Date.parse(resets_at),
    used,
    // A counter's own `credits` is the balance, so what was spent of it is the rest of its usage.
    spent: { included, credits: Math.max(used - included - overage, 0), overage },
    left: { included: Math.max(limit - included, 0), credits, overage: Math.max(overage_limit - overage, 0) },
  };
}

export const roomIn = ({ left }: Cycle) => left.included + left.credits + left.overage;

export interface Forecast {
  /** What would be asked for by the cycle's end, whether or not it fits. */
  used: number;
  overage: number;
  /** When nothing would be left, if that is before the cycle's end. */
  runsOutAt?: number;
}

/** Before this share of a cycle has passed, one busy hour would decide the forecast. */
const leastElapsed = 0.1;

/** Carries the average pace so far to the cycle's end. */
export function forecastOf(cycle: Cycle, now: number): Forecast | undefined {
  const { start, end, used, spent, left } = cycle;
  if (used === 0 || now >= end || now - start < (end - start) * leastElapsed) return undefined;
  const pace = used / (now - start);
  const more = Math.round(pace * (end - now));
  return {
    used: used + more,
    overage: spent.overage + Math.min(Math.max(more - left.included - left.credits, 0), left.overage),
    runsOutAt: more > roomIn(cycle) ? now + roomIn(cycle) / pace : undefined,
  };
}
