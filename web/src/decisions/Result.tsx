import type { Schemas } from '../api';
import { Badge } from '../ui';

const reasons: Record<string, string> = {
  cost_exceeds_limit: 'Cost too high',
  denied: 'Blocked',
  disabled: 'Disabled',
  store_unavailable: 'Store down',
};

export function Result({ of: { result, reason } }: { of: Schemas['LoggedDecision'] }) {
  if (result === 'allowed') return <Badge tone="success">Allowed</Badge>;
  if (result === 'would_be_rejected') return <Badge tone="warning">Would reject</Badge>;
  return <Badge tone="danger">{reasons[reason ?? ''] ?? 'Rejected'}</Badge>;
}
