import type { Schemas } from '../api';
import { formatDateTime } from '../lib/format';
import { reveal } from '../ui';

export function revealInvitation({ secret, expires_at }: Schemas['IssuedInvitation']) {
  reveal({
    title: 'Send this link',
    label: 'Invitation link',
    // The address that this browser uses is right even where the server has not been told its own.
    secret: `${location.origin}/join#${secret}`,
    note: <p class="muted">It works once, until {formatDateTime(expires_at)}.</p>,
  });
}
