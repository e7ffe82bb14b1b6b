import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation } from '../api';
import { formatNumber } from '../lib/format';
import { invalid } from '../lib/typed';
import { toggled } from '../lib/values';
import { Checkbox, FormDialog, toast } from '../ui';
import { whoseText } from './Counters';

interface ResetDialogProps {
  keyId: string;
  check: Schemas['Check'];
  rules: Schemas['RuleStanding'][];
  onChange: () => void;
  onClose: () => void;
}

export function ResetDialog({ keyId, check, rules, onChange, onClose }: ResetDialogProps) {
  // Freeing one user must not hand their company, or all owners, a new month, so only a subject's counters start ticked.
  const [chosen, setChosen] = useState(rules.filter((rule) => rule.subject).map((rule) => rule.name));
  const save = useMutation(async () => {
    if (chosen.length === 0) throw invalid('/rule', 'Tick at least one counter.');
    const params = { path: { id: keyId }, query: { rule: chosen } };
    const { reset } = await call(api.POST('/v1/keys/{id}/counters/reset', { params, body: check }));
    toast(`Reset ${reset.join(', ')}`);
    onChange();
    onClose();
  });
  return (
    <FormDialog title="Reset counters" submit="Reset counters" mutation={save} onClose={onClose}>
      <fieldset class="stack tight">
        <legend>Start these again from zero</legend>
        {rules.map((counter) => (
          <Checkbox
            key={counter.name}
            label={counter.name}
            hint={
              <span class="wrap-anywhere">
                {whoseText(counter, 'Shared by the whole owner')} · {formatNumber(counter.used)} of{' '}
                {formatNumber(counter.limit)} used
              </span>
            }
            checked={chosen.includes(counter.name)}
            onChange={(on) => setChosen(toggled(chosen, counter.name, on))}
          />
        ))}
      </fieldset>
    </FormDialog>
  );
}
