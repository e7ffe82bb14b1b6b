import { useState } from 'preact/hooks';
import { type Schemas, useMutation } from '../api';
import { FormDialog, toast } from '../ui';
import { addToDenyList } from './plan';
import { matchOf, Reach, suggestedFields, TraitPicker, traitsOf } from './traits';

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
  const block = useMutation(async () => {
    await addToDenyList(plan, matchOf(traits, fields));
    toast(`Added to the deny list of ${plan}`);
    onClose();
  });
  return (
    <FormDialog danger title="Block" submit="Block" mutation={block} onClose={onClose}>
      <TraitPicker traits={traits} fields={fields} onChange={setFields} />
      <p class="muted">
        They get a 403 with <Reach plan={plan} fields={fields} />, until you take them off its deny list.
      </p>
    </FormDialog>
  );
}
