import { useState } from 'preact/hooks';
import { Button, Confirm } from '../ui';

interface ConfirmButtonProps {
  label: string;
  title: string;
  action: () => Promise<unknown>;
  /** What will happen. */
  children: string;
}

/** A row's button for what cannot be undone. */
export function ConfirmButton({ label, title, action, children }: ConfirmButtonProps) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button small variant="ghost" onClick={() => setAsking(true)}>
        {label}
      </Button>
      {asking && (
        <Confirm title={title} confirm={label} action={action} onClose={() => setAsking(false)}>
          <p>{children}</p>
        </Confirm>
      )}
    </>
  );
}
