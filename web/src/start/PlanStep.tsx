import { useState } from 'preact/hooks';
import { allPlans, api, call, type Schemas, useMutation, useQuery } from '../api';
import { Button, Choice, Form, Loaded } from '../ui';

interface PlanStepProps {
  onDone: (plan: string) => void;
}

/** A first run should end in a rejection, and real limits are too high to reach by hand. */
const trialFirst = (starters: Schemas['StarterPlan'][]) =>
  [...starters].sort((a, b) => Number(b.name === 'trial') - Number(a.name === 'trial'));

export function PlanStep({ onDone }: PlanStepProps) {
  const choices = useQuery(() => Promise.all([call(api.GET('/v1/starter-plans')), allPlans()]), []);
  return (
    <Loaded query={choices}>
      {([starters, plans]) => (
        <Starters starters={trialFirst(starters.items)} saved={plans.map(({ name }) => name)} onDone={onDone} />
      )}
    </Loaded>
  );
}

function Starters({
  starters,
  saved,
  onDone,
}: PlanStepProps & { starters: Schemas['StarterPlan'][]; saved: string[] }) {
  const [{ name, plan }, choose] = useState(starters[0]!);
  const save = useMutation(async () => {
    // A plan of this name from an earlier visit may have been edited since, so it is used as it is.
    const params = { path: { name }, header: { 'If-None-Match': '*' } };
    if (!saved.includes(name)) await call(api.PUT('/v1/plans/{name}', { params, body: plan }));
    onDone(name);
  });
  return (
    <Form mutation={save}>
      <div class="starters" role="radiogroup" aria-label="Starter plan">
        {starters.map((starter) => (
          <Choice
            key={starter.name}
            group="starter"
            title={starter.title}
            checked={starter.name === name}
            onChoose={() => choose(starter)}
          >
            {saved.includes(starter.name) ? `Your plan “${starter.name}”, as you last saved it.` : starter.description}
          </Choice>
        ))}
      </div>
      <div class="row">
        <Button type="submit" variant="primary" pending={save.pending}>
          Use this plan
        </Button>
      </div>
    </Form>
  );
}
