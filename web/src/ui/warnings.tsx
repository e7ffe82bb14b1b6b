import { Abandoned, type Schemas } from '../api';
import { asSentence } from '../lib/format';
import { Button } from './Button';
import { Dialog } from './Dialog';
import { Notice } from './layout';
import { present } from './overlay';

type Warned = { warnings?: Schemas['Warning'][] };

/** Tries a save first. If that draws warnings, it saves only once they are accepted. */
export async function afterWarnings<Saved extends Warned | undefined>(
  send: (query: { dry_run?: boolean }) => Promise<Saved>,
  proceed = 'Save anyway',
): Promise<Saved> {
  const warnings = (await send({ dry_run: true }))?.warnings ?? [];
  const accepted =
    warnings.length === 0 ||
    (await present<boolean>((close) => (
      <Dialog wide title="Is this what you mean?" onClose={() => close(false)}>
        {warnings.map(({ pointer, detail }) => (
          <Notice key={pointer + detail} tone="warning">
            <span class="wrap-anywhere">{asSentence(detail)}.</span>
          </Notice>
        ))}
        <div class="dialog-actions">
          <Button onClick={() => close(false)}>Go back</Button>
          <Button variant="primary" onClick={() => close(true)}>
            {proceed}
          </Button>
        </div>
      </Dialog>
    )));
  if (!accepted) throw new Abandoned();
  return send({});
}
