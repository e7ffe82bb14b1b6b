import { useSession } from '../lib/session';
import { Notice } from '../ui';

export function Suspension() {
  const { suspended, suspension_reason } = useSession().me.tenant;
  if (!suspended) return null;
  return (
    <Notice tone="danger">
      <strong>This server’s operator has suspended your team.</strong> Its checks are refused, and you can read but
      change nothing.
      {suspension_reason && <p class="wrap-anywhere">Reason: {suspension_reason}</p>}
    </Notice>
  );
}
