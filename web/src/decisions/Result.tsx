import type { Schemas } from '../api';
import { reasonName } from '../lib/reasons';
import { Badge } from '../ui';

export function Result({ of: { result, reason } }: { of: Schemas['LoggedDecision'] }) {
  if (result === 'allowed') return <Badge tone="success">Allowed</Badge>;
  if (result === 'would_be_rejected') return <Badge tone="warning">Would reject</Badge>;
  return <Badge tone="danger">{reasonName(reason)}</Badge>;
}
