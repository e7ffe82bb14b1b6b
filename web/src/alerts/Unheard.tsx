import { useMutation } from '../api';
import { useSession } from '../lib/session';
import { Button, Notice } from '../ui';
import { type Alert, patchAlert } from './lists';

/** Offers an alert that tells nobody all the team's channels. */
export function Unheard({ alert, onChange }: { alert: Alert; onChange: () => void }) {
  const { canEdit } = useSession();
  const connect = useMutation(() => patchAlert(alert.id, { channels: null }).then(onChange));
  const action = canEdit && (
    <Button small pending={connect.pending} onClick={() => connect.run()}>
      Send to all channels
    </Button>
  );
  return (
    <Notice tone="warning" action={action}>
      <strong>No channel.</strong> {alert.name} records incidents but tells nobody. {connect.error?.message}
    </Notice>
  );
}
