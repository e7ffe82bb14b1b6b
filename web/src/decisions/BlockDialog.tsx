import { useState } from 'preact/hooks';
import { type Schemas, useMutation } from '../api';
import { hourOptions, hoursFromNow } from '../lib/typed';
import { FormDialog, Select, toast } from '../ui';
import { addToDenyList } from './plan';
import { matchOf, Reach, suggestedFields, TraitPicker, traitsOf } from './traits';

const lengths = [...hourOptions, { value: '', label: 'No end' }];

export function BlockDialog({
  plan,
  entry,
  onClose,
}: {
  plan: string;
  entry: Schemas['LoggedDecision'];
  onClose: () => void;
}) {
  const traits = traitsOf(entry);
  // Another owner's user with the same id is someone else. An address is the same for all.
  const [fields, setFields] = useState([...(entry.check.user ? ['owner'] : []), ...suggestedFields(traits)]);
  const [hours, setHours] = useState('24');
  const block = useMutation(async () => {
    await addToDenyList(plan, matchOf(traits, fields), hours ? hoursFromNow(hours) : undefined);
    toast(`Added to the deny list of ${plan}`);
    onClose();
  });
  return (
    <FormDialog danger title="Block" submit="Block" mutation={block} onClose={onClose}>
      <TraitPicker traits={traits} fields={fields} onChange={setFields} />
      <Select label="For how long" options={lengths} value={hours} onChange={setHours} />
      <p class="muted">
        They get a 403 with <Reach plan={plan} fields={fields} />, until {hours && 'that time is over or '}you take them
        off its deny list.
      </p>
    </FormDialog>
  );
}
