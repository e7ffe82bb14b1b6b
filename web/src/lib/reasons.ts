import type { Schemas } from '../api';

const reasonNames: Record<Schemas['Reason'], string> = {
  rate_limited: 'Rejected',
  cost_exceeds_limit: 'Cost too high',
  denied: 'Blocked',
  disabled: 'Disabled',
  store_unavailable: 'Store down',
  banned: 'Banned',
  circuit_open: 'Circuit open',
  queued: 'Queued',
  queue_full: 'Queue full',
  handoff_failed: 'Hand-off failed',
};

/** A newer node may give a reason that this page does not know. */
export const reasonName = (reason = '') => (reasonNames as Record<string, string>)[reason] ?? 'Rejected';

export const breakerStates = {
  closed: { label: 'Closed', tone: 'success' },
  open: { label: 'Open', tone: 'danger' },
  half_open: { label: 'Half open', tone: 'warning' },
} as const;
