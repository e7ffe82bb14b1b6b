import { useState } from 'preact/hooks';
import { type Schemas, useMutation } from '../api';
import { FormDialog, toast } from '../ui';
import { addToDenyList } from './plan';
import { matchOf, suggestedFields, TraitPicker, traitsOf } from './traits';

export function BlockDialog({
  plan,
  check,
  onClose,
}: {
  plan: string;
  check: Schemas['LoggedCheck'];
  onClose: () => void;
}) {
  const traits = traitsOf(check);
  const [fields, setFields] = useState(suggestedFields(traits));
  const block = useMutation(async () => {
    await addToDenyList(plan, matchOf(traits, fields));
    toast(`Added to the deny list of ${plan}`);
    onClose();
  });
  return (
    <FormDialog danger title="Block" submit="Block" mutation={block} onClose={onClose}>
      <TraitPicker traits={traits} fields={fields} onChange={setFields} />
      <p class="muted">
        They get a 403 with every key on the plan <strong>{plan}</strong>, whoever owns it, until you take them off its
        deny list.
      </p>
    </FormDialog>
  );
}
