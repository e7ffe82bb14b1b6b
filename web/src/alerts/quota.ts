import type { Schemas } from '../api';
import { formatNumber } from '../lib/format';
import { type Alert, percentOf } from './lists';

/** When a quota alert fires. */
export function quotaCondition({ on, below = 0, threshold }: Pick<Alert, 'on' | 'below' | 'threshold'>): string {
  if (on === 'balance') return `An owner’s credit falls below ${formatNumber(below)}`;
  return on === 'overage' ? 'A quota goes into overage' : `A quota is ${percentOf(threshold)}% used`;
}

/** What happened, in a list of incidents. */
export function quotaSummary({ on, owner, rule, used, limit, credits = 0, overage = 0 }: Schemas['QuotaUse']): string {
  const who = owner || 'All owners together';
  if (on === 'balance') return `${who} had ${formatNumber(credits)} of credit left on ${rule}`;
  if (on === 'overage') return `${who} ran up ${formatNumber(overage)} of overage on ${rule}`;
  return `${who} used ${formatNumber(used)} of ${formatNumber(limit)} on ${rule}`;
}

/** What the quota had just done, to follow "when". */
export function crossingText({ on }: Schemas['QuotaUse'], threshold: number): string {
  if (on === 'balance') return 'the credit ran low';
  return on === 'overage' ? 'it went into overage' : `it crossed ${percentOf(threshold)}%`;
}
