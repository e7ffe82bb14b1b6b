import { useState } from 'preact/hooks';
import { getPlan, type Schemas, useMutation, useQuery } from '../api';
import { hourOptions, hoursFromNow, invalid, wholeNumber } from '../lib/typed';
import { uses } from '../plans/model/algorithms';
import { spansOwners } from '../plans/model/draft';
import { ruleSentence } from '../plans/model/sentences';
import { FormDialog, Loaded, Select, TextField, toast } from '../ui';
import { hasLimit } from './Counters';
import { addOverride } from './plan';
import { matchOf, Reach, suggestedFields, TraitPicker, traitsOf } from './traits';

interface OverrideDialogProps {
  entry: Schemas['LoggedDecision'];
  standing: Schemas['Standing'];
  onChange: () => void;
  onClose: () => void;
}

export function OverrideDialog({ entry, standing, onChange, onClose }: OverrideDialogProps) {
  const names = standing.rules.filter(hasLimit).map((rule) => rule.name);
  const [name, setName] = useState(names.find((name) => name === entry.rule) ?? names[0] ?? '');
  const [limit, setLimit] = useState('');
  const [burst, setBurst] = useState('');
  const [hours, setHours] = useState('24');
  const [picked, setPicked] = useState<string[]>();
  const plan = useQuery(() => getPlan(standing.plan), [standing.plan]);
  const rule = plan.data?.rules?.find((rule) => rule.name === name);
  const traits = traitsOf(entry, rule?.ipv6_prefix);
  const fields = picked ?? [...(rule && spansOwners(rule) ? [] : ['owner']), ...suggestedFields(traits, rule?.by)];
  const bursts = rule !== undefined && uses(rule, 'burst');

  const save = useMutation(async () => {
    const amount = wholeNumber(limit, '/limit');
    if (amount === undefined) throw invalid('/limit', 'Enter a limit.');
    await addOverride(standing.plan, name, {
      match: matchOf(traits, fields),
      limit: amount,
      burst: bursts ? wholeNumber(burst, '/burst') : undefined,
      expires_at: hoursFromNow(hours),
    });
    toast(`Override added to ${name}`);
    onChange();
    onClose();
  });
  return (
    <FormDialog
      title="Override a limit"
      submit="Add override"
      mutation={save}
      fields={['/limit', '/burst']}
      onClose={onClose}
    >
      <Select label="Rule" options={names} value={name} onChange={setName} />
      <div class="form-grid">
        <TextField
          label="Limit"
          required
          inputMode="numeric"
          hint={rule && `The rule: ${ruleSentence(rule)}.`}
          value={limit}
          onChange={setLimit}
          error={save.errorAt('/limit')}
        />
        {bursts && (
          <TextField
            label="Burst"
            inputMode="numeric"
            hint="Optional."
            value={burst}
            onChange={setBurst}
            error={save.errorAt('/burst')}
          />
        )}
      </div>
      <Select label="Expires after" options={hourOptions} value={hours} onChange={setHours} />
      <Loaded query={plan}>{() => <TraitPicker traits={traits} fields={fields} onChange={setPicked} />}</Loaded>
      <p class="muted">
        It holds for <Reach plan={standing.plan} fields={fields} />, and outranks their deals.
      </p>
    </FormDialog>
  );
}
