import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation } from '../api';
import { formatNumber } from '../lib/format';
import { invalid } from '../lib/typed';
import { toggled } from '../lib/values';
import { Checkbox, FormDialog, toast } from '../ui';
import { type Whose, whoseText } from './Counters';

interface ResetDialogProps {
  of: Whose;
  rules: Schemas['RuleStanding'][];
  /** The rule that rejected the check. */
  rejecting?: string;
  onChange: () => void;
  onClose: () => void;
}

/** Freeing one user must not free their company or their address, so only the narrowest subject's counters start ticked. */
function ownCounters(rules: Schemas['RuleStanding'][], { user, ip }: Schemas['Check'], rejecting?: string) {
  const own = ({ name, subject, by }: Schemas['RuleStanding']) =>
    user ? by?.includes('user') : (ip && by?.includes('ip')) || (subject && name === rejecting);
  return rules.filter(own).map(({ name }) => name);
}

/** What a reset would do away with. */
function contentText({ used, limit, state, waiting, banned_until }: Schemas['RuleStanding']): string {
  if (state) return state === 'closed' ? 'forgets the breaker’s results' : 'closes the breaker';
  if (waiting !== undefined)
    return `empties the room of ${formatNumber(used)}, and its queue of ${formatNumber(waiting)}`;
  return `${formatNumber(used)} of ${formatNumber(limit)} used${banned_until ? ' · lifts the ban' : ''}`;
}

export function ResetDialog({
  of: { keyId, check, everyRule },
  rules,
  rejecting,
  onChange,
  onClose,
}: ResetDialogProps) {
  const [chosen, setChosen] = useState(ownCounters(rules, check, rejecting));
  const save = useMutation(async () => {
    if (chosen.length === 0) throw invalid('/rule', 'Tick at least one counter.');
    const params = { path: { id: keyId }, query: { rule: chosen, every_rule: everyRule } };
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
                {whoseText(counter, 'Shared by the whole owner')} · {contentText(counter)}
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
