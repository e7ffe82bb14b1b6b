import { Button, CodeBlock, Dialog } from '../ui';

/** An imported secret says nothing of its team, so each check has to. */
export function TenantHeader({ tenant }: { tenant: string }) {
  return (
    <div class="stack tight">
      <p>This key’s secret was imported. It works only in checks that also send this header.</p>
      <CodeBlock label="Tenant header" text={`X-Headgate-Tenant: ${tenant}`} />
    </div>
  );
}

export function ImportedDialog({ tenant, onClose }: { tenant: string; onClose: () => void }) {
  return (
    <Dialog title="Key imported" wide onClose={onClose}>
      <TenantHeader tenant={tenant} />
      <div class="dialog-actions">
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
