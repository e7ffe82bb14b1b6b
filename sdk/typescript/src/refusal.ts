import type { Decision, Reason } from './decision.js';
import { asError, statusOf } from './errors.js';

/** How a middleware refuses a request. */
export interface Refusal {
  status: number;
  /** Says why, in words fit for the end user. */
  message: string;
  /** Absent if the check itself failed. */
  decision?: Decision;
  error?: Error;
}

const unavailable = [503, 'the rate limiter is unavailable'] as const;

const refusals: Partial<Record<Reason, readonly [number, string]>> = {
  rate_limited: [429, 'too many requests'],
  cost_exceeds_limit: [429, 'the request costs more than its limit allows'],
  banned: [429, 'too many requests; access is blocked for a while'],
  circuit_open: [429, 'the service is failing, and is given time to recover'],
  queued: [429, 'you are in the queue; ask again to keep your place'],
  queue_full: [429, 'the queue is full'],
  denied: [403, 'access is denied'],
  disabled: [403, 'access is disabled'],
  handoff_failed: [503, 'the request could not be accepted; try again'],
};

const titles: Record<number, string> = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  409: 'Conflict',
  429: 'Too Many Requests',
  500: 'Internal Server Error',
  503: 'Service Unavailable',
};

export function refusalOf(decision: Decision): Refusal {
  const [status, message] = refusals[decision.reason ?? 'undecided'] ?? unavailable;
  return { status, message: decision.message ?? message, decision };
}

/** If the key is the caller's, a wrong one is their mistake. If it is the app's, they are not told of it. */
export function refusalOfError(thrown: unknown, callersKey: boolean): Refusal {
  const [error, status] = [asError(thrown), statusOf(thrown)];
  if (status === 400 || status === 413) return { status: 400, message: error.message, error };
  if (status === 409) return { status, message: error.message, error };
  if (status === 401 && callersKey) return { status, message: 'the API key is missing or not valid', error };
  return { status: 500, message: 'the rate limiter is not set up correctly', error };
}

export const problemType = 'application/problem+json';

/** The body of the default answer, an RFC 9457 problem. */
export function problemOf({ status, message, decision }: Refusal): string {
  const queue = { position: decision?.position, estimated_wait_ms: decision?.estimatedWaitMs };
  return JSON.stringify({ title: titles[status], status, detail: message, ...queue });
}
