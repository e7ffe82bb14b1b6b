import type { HeadgateError } from './errors.js';
import { camelCase, type Fields } from './json.js';

/** Why a check was rejected. `undecided` is the client's own, under `onFailure: 'deny'`. */
export type Reason =
  | 'rate_limited'
  | 'cost_exceeds_limit'
  | 'banned'
  | 'circuit_open'
  | 'queued'
  | 'queue_full'
  | 'denied'
  | 'disabled'
  | 'store_unavailable'
  | 'handoff_failed'
  | 'undecided';

export type BreakerState = 'closed' | 'open' | 'half_open';

/** How one rule stands after a check. */
export interface RuleDecision {
  readonly name: string;
  readonly allowed: boolean;
  readonly limit: number;
  readonly remaining: number;
  readonly resetMs: number;
  readonly shadow?: boolean;
  readonly credits?: number;
  readonly overage?: number;
  readonly state?: BreakerState;
}

/** The answer to a check. A rejection is a decision too, not an error. */
export interface Decision {
  readonly allowed: boolean;
  readonly reason?: Reason;
  /** Set if Headgate did not decide, and the client did so in its place. */
  readonly failure?: HeadgateError;
  readonly plan?: string;
  readonly owner?: string;
  /** The rule that `limit`, `remaining` and `resetMs` describe. */
  readonly rule?: string;
  readonly limit?: number;
  readonly remaining?: number;
  /** The time until the rule's counter is whole again. */
  readonly resetMs?: number;
  readonly retryAfterMs?: number;
  /** How long an allowed request must wait first. `wait`, `reserve` and the middleware sit it out. */
  readonly waitMs?: number;
  /** 1 for the queued visitor who is next. */
  readonly position?: number;
  readonly estimatedWaitMs?: number;
  /** The rejecting rule's own text. */
  readonly message?: string;
  /** The rules that applied, in plan order. */
  readonly rules: readonly RuleDecision[];
  /** The rules that matched, but lacked a value for their `by` or `unit`. */
  readonly skipped?: readonly string[];
  /** Set if the check took a concurrency slot, passed a breaker or reserved. */
  readonly ticket?: string;
  readonly slotTtlMs?: number;
  /** A node decided without its Redis. */
  readonly degraded?: boolean;
  /** This is the answer to an earlier check with the same `idempotencyKey`. */
  readonly replayed?: boolean;
  readonly overage?: boolean;
  /** The key's meta over its owner's. No middleware sends it to the end user. */
  readonly meta?: unknown;
  /** The value of the `RateLimit-Policy` header, if it is known. */
  readonly policy?: string;
  /** For how long the client may repeat this rejection by itself. */
  readonly repeatForMs?: number;
  /** Every rule that applies is leased, so the client may take a lease. */
  readonly leasable?: boolean;
}

/** The status cannot tell a decision from a problem: either may be a 403 or a 503. */
export function readDecision(body: Fields, policy?: string | null): Decision | undefined {
  if (typeof body.allowed !== 'boolean') return undefined;
  return { rules: [], ...(policy ? { policy } : {}), ...camelCase(body), allowed: body.allowed };
}

export const hasBreaker = (decision: Decision) => decision.rules.some((rule) => rule.state);

/** A decision as it stands some time later. */
export function aged(decision: Decision, elapsedMs: number): Decision {
  const less = (ms: number, least = 0) => Math.max(Math.ceil(ms - elapsedMs), least);
  const older = { ...decision, rules: decision.rules.map((rule) => ({ ...rule, resetMs: less(rule.resetMs) })) };
  if (older.resetMs) older.resetMs = less(older.resetMs);
  if (older.retryAfterMs) older.retryAfterMs = less(older.retryAfterMs, 1);
  return older;
}
