import { useState } from 'preact/hooks';
import { useMutation } from '../../api';
import { plural } from '../../lib/format';
import { FormDialog, TextField } from '../../ui';
import { type Price, unlessEmpty, type Weights } from '../model/draft';
import { matchText, weightsText } from '../model/sentences';
import { AmountInput, type Bound, EditButton, fieldsOf, OwnError, Section } from './inputs';
import { ItemList } from './ItemList';
import { MatchFields } from './MatchFields';

export function Prices(prices: Bound<Price[] | undefined>) {
  const count = prices.value?.length ?? 0;
  return (
    <Section title="Prices" summary={count > 0 ? plural(count, 'price') : 'None'} holds={[prices.at]}>
      <p class="muted small">
        The first price that fits says what a check is charged. If none does, it is charged its cost or its unit.
      </p>
      <ItemList<Price>
        {...prices}
        ordered
        noun="price"
        blank={{ per: { cost: 1 } }}
        summary={({ match, per }) => (
          <>
            <span>{matchText(match) || 'All checks'}</span> <span class="muted">{weightsText(per)}</span>
          </>
        )}
        fields={(price) => <PriceFields {...price} />}
      />
    </Section>
  );
}

function PriceFields(bound: Bound<Price>) {
  const field = fieldsOf(bound);
  const [match, per] = [field('match'), field('per')];
  return (
    <>
      <MatchFields {...match} onChange={(next) => match.onChange(unlessEmpty(next))} />
      <WeightFields {...per} value={per.value ?? {}} />
      <OwnError at={bound.at} />
    </>
  );
}

/** An emptied weight stays in the draft, and is refused: dropping it would make its unit free. */
function WeightFields(bound: Bound<Weights>) {
  const field = fieldsOf(bound);
  const [naming, setNaming] = useState(false);
  const add = (unit: string) => field(unit).onChange(Object.hasOwn(bound.value, unit) ? bound.value[unit] : 1);
  return (
    <div class="plan-match">
      {Object.keys(bound.value).map((unit) => (
        <div key={unit} class="plan-condition">
          <AmountInput
            {...field(unit)}
            label={`Charge per ${unit}`}
            onChange={(next) => field(unit).onChange(next ?? '')}
          />
          <EditButton
            variant="ghost"
            icon="trash"
            aria-label={`Remove the unit ${unit}`}
            onClick={() => field(unit).onChange(undefined)}
          />
        </div>
      ))}
      <div class="row">
        <EditButton icon="plus" onClick={() => setNaming(true)}>
          Unit
        </EditButton>
      </div>
      <OwnError at={bound.at} />
      {naming && <NameUnit onName={add} onClose={() => setNaming(false)} />}
    </div>
  );
}

function NameUnit({ onName, onClose }: { onName: (name: string) => void; onClose: () => void }) {
  const [name, setName] = useState('');
  const submit = useMutation(() => {
    onClose();
    return Promise.resolve(onName(name.trim()));
  });
  return (
    <FormDialog title="Charge for a unit" submit="Add unit" mutation={submit} onClose={onClose}>
      <TextField
        required
        pattern=".*\S.*"
        label="Unit name"
        placeholder="input"
        hint="As your checks send it in units. The name cost stands for the check’s cost."
        value={name}
        onChange={setName}
      />
    </FormDialog>
  );
}
