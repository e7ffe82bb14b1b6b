import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { useMutation } from '../api';
import { Button } from './Button';
import { Form, type FormProps } from './Form';

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children?: ComponentChildren;
}

/** A modal that is open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    const opener = document.activeElement as HTMLElement | null;
    dialog?.showModal();
    return () => {
      dialog?.remove();
      opener?.focus();
    };
  }, []);
  return (
    <dialog ref={element} class={wide ? 'dialog wide' : 'dialog'} aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      <div class="stack">{children}</div>
      <div class="dialog-close">
        <Button variant="ghost" small icon="close" aria-label="Close" onClick={onClose} />
      </div>
    </dialog>
  );
}

type FormDialogProps = DialogProps & FormProps & { submit: string; danger?: boolean };

export function FormDialog({ mutation, fields, submit, danger, children, ...dialog }: FormDialogProps) {
  return (
    <Dialog {...dialog}>
      <Form mutation={mutation} fields={fields}>
        {children}
        <div class="dialog-actions">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} pending={mutation.pending}>
            {submit}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

type ConfirmProps = DialogProps & { confirm: string; danger?: boolean; action: () => Promise<unknown> };

/** Asks, runs the action and closes. If the action fails, it stays open and says why. */
export function Confirm({ confirm, danger = true, action, ...dialog }: ConfirmProps) {
  const mutation = useMutation(() => action().then(dialog.onClose));
  return <FormDialog {...dialog} mutation={mutation} submit={confirm} danger={danger} />;
}
