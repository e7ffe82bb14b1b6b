import { useSession } from '../lib/session';
import { Button } from '../ui';

/** The main action of a list, which viewers do not get. */
export function NewButton({ noun, onClick }: { noun: string; onClick: () => void }) {
  if (!useSession().canEdit) return null;
  return (
    <Button variant="primary" icon="plus" onClick={onClick}>
      New {noun}
    </Button>
  );
}
