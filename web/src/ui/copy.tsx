import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from './Button';
import { Dialog } from './Dialog';
import { Notice } from './layout';
import { present } from './overlay';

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

interface Revealed {
  title: string;
  secret: string;
  label?: string;
  note?: ComponentChildren;
}

/** Shows a secret, even if the form that asked for it has been closed meanwhile. */
export function reveal({ title, secret, label = 'Secret', note }: Revealed) {
  void present((close) => (
    <Dialog title={title} wide onClose={() => close()}>
      <Notice tone="warning">Copy this now. It is shown only once.</Notice>
      <CodeBlock text={secret} label={label} />
      {note}
      <div class="dialog-actions">
        <Button variant="primary" onClick={() => close()}>
          Done
        </Button>
      </div>
    </Dialog>
  ));
}
