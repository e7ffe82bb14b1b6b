import type { Schemas } from '../api';
import { formatNumber } from '../lib/format';
import { LinkButton } from '../ui';
import { decisionsOf, useScope } from './scope';

const reasons = [
  ['banned', 'during a ban'],
  ['circuit_open', 'by an open breaker'],
  ['queued', 'by a waiting room'],
  ['handoff_failed', 'after a failed hand-off'],
] as const;

/** The rejections that were not for a limit, each with a link to its decisions. */
export function Reasons({ of }: { of: Schemas['RejectionReasons'] }) {
  const [scope] = useScope();
  const seen = reasons.filter(([reason]) => of[reason]);
  if (seen.length === 0) return null;
  return (
    <p class="row small">
      <span class="muted">Of the rejected:</span>
      {seen.map(([reason, words]) => (
        <LinkButton small key={reason} href={decisionsOf(scope, { reason })}>
          {formatNumber(of[reason] ?? 0)} {words}
        </LinkButton>
      ))}
    </p>
  );
}
