import { api, call, type Schemas } from '../api';
import { Confirm, toast } from '../ui';

interface LiftBanProps {
  ban: Schemas['BanInForce'];
  onChange: () => void;
  onClose: () => void;
}

export function LiftBan({ ban: { id, subject, rule }, onChange, onClose }: LiftBanProps) {
  const action = async () => {
    await call(api.DELETE('/v1/bans/{id}', { params: { path: { id } } }));
    toast('Ban lifted');
    onChange();
  };
  return (
    <Confirm title="Lift ban" confirm="Lift ban" danger={false} action={action} onClose={onClose}>
      <p>
        This ends the ban{' '}
        {subject && (
          <>
            of <code class="wrap-anywhere">{subject}</code>
          </>
        )}{' '}
        under <strong>{rule}</strong>, and forgets the earlier ones. The rule’s counter starts again from zero, unless
        it is a calendar quota.
      </p>
    </Confirm>
  );
}
