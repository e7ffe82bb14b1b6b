import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from './Button';
import { Dialog } from './Dialog';
import { Notice } from './layout';

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }) {
  const [outcome, setOutcome] = useState<string>();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome('Copied');
    } catch {
      // Browsers offer the clipboard only over HTTPS and on localhost.
      setOutcome('Select it to copy');
    }
    setTimeout(() => setOutcome(undefined), 2000);
  };
  return (
    <Button small icon={outcome === 'Copied' ? 'check' : 'copy'} aria-live="polite" onClick={() => void copy()}>
      {outcome ?? label}
    </Button>
  );
}

export function CodeBlock({ text, label }: { text: string; label: string }) {
  return (
    <div class="code-block" role="group" aria-label={label}>
      <pre>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}

export function Secret({ secret, label = 'Secret' }: { secret: string; label?: string }) {
  return (
    <>
      <Notice tone="warning">Copy this now. It is shown only once.</Notice>
      <CodeBlock text={secret} label={label} />
    </>
  );
}

interface SecretDialogProps {
  title: string;
  secret: string;
  label?: string;
  onClose: () => void;
  children?: ComponentChildren;
}

export function SecretDialog({ title, secret, label, onClose, children }: SecretDialogProps) {
  return (
    <Dialog title={title} wide onClose={onClose}>
      <Secret secret={secret} label={label} />
      {children}
      <div class="dialog-actions">
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
