import type { Subject } from './check.js';
import type { BreakerState } from './decision.js';
import { HeadgateError, tooLarge } from './errors.js';
import { camelCase } from './json.js';
import { failureOf, type Reply } from './transport.js';

/** One counter. Times are RFC 3339. */
export interface RuleQuota {
  name: string;
  /** Whose it is, such as `user=42`. */
  subject?: string;
  by?: string[];
  unit?: string;
  limit: number;
  used: number;
  remaining: number;
  resetsAt: string;
  startedAt?: string;
  bannedUntil?: string;
  shadow?: boolean;
  /** `tenant` for a counter that all owners share. */
  scope?: string;
  state?: BreakerState;
  waiting?: number;
  included?: number;
  overage?: number;
  overageLimit?: number;
  credits?: number;
}

/** How much of its plan a key's owner has used. */
export interface Quota {
  plan: string;
  owner: string;
  rules: RuleQuota[];
  skipped?: string[];
  degraded?: boolean;
}

export interface Recorded extends Quota {
  /** Some of this usage was overage. */
  overage?: boolean;
  /** The same `idempotencyKey` had recorded it before. */
  replayed?: boolean;
}

const maxQuerySize = 64 << 10;

export function quotaPath({ attrs, ...fields }: Subject): string {
  const query = new URLSearchParams();
  const named = Object.entries(attrs ?? {}).map(([name, value]) => [`attr.${name}`, value] as const);
  for (const [name, value] of [...Object.entries(fields), ...named]) {
    if (value !== undefined && value !== null) query.set(name, String(value));
  }
  const path = `/v1/quota?${query.toString()}`;
  if (path.length > maxQuerySize) throw tooLarge('a subject must be at most 64 KiB');
  return path;
}

export function readCounters(reply: Reply): Recorded {
  const { status, body } = reply;
  if (body.allowed === false) {
    const type = String(body.reason);
    throw new HeadgateError(`the call was refused: ${type}`, { status, type });
  }
  // Some other server's 200 has no plan, and must not pass for a charge.
  if (typeof body.plan !== 'string') throw failureOf(reply);
  return camelCase(body) as unknown as Recorded;
}
