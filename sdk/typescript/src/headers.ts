import type { Decision } from './decision.js';

const seconds = (ms: number) => Math.ceil(ms / 1000);

/**
 * `Retry-After` and the rate-limit headers of a decision, as the server writes them. They are made here because
 * a decision from a batch, a lease or memory has none.
 */
export function limitHeaders(decision: Decision): Record<string, string> {
  const { rule, limit, remaining, resetMs, retryAfterMs, reason, policy } = decision;
  const headers: Record<string, string> = {};
  if (retryAfterMs) headers['Retry-After'] = String(seconds(retryAfterMs));
  else if (reason === 'store_unavailable' || reason === 'handoff_failed') headers['Retry-After'] = '1';
  if (!rule || limit === undefined || remaining === undefined || resetMs === undefined) return headers;

  const window = seconds(retryAfterMs || resetMs);
  headers.RateLimit = `"${rule}";a=${remaining};w=${window};r=${remaining};t=${window}`;
  if (policy) headers['RateLimit-Policy'] = policy;
  headers['X-RateLimit-Limit'] = String(Math.max(limit, remaining));
  headers['X-RateLimit-Remaining'] = String(remaining);
  headers['X-RateLimit-Reset'] = String(seconds(Date.now() + resetMs));
  return headers;
}
