import { type Answer, call, toApiError, useMutation } from '../api';
import { Button, toast } from '../ui';

/** Asks for a file when it is clicked, so that the file is of that moment, and of this tab's team. */
export function Download({ name, request }: { name: string; request: () => Answer<Blob> }) {
  const download = useMutation(async () => {
    try {
      const href = URL.createObjectURL(await call(request()));
      Object.assign(document.createElement('a'), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (cause) {
      toast(toApiError(cause).message, 'danger');
    }
  });
  return (
    <Button icon="download" pending={download.pending} onClick={() => download.run()}>
      CSV
    </Button>
  );
}
