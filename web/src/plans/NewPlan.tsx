import { useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { api, call, toApiError, useMutation, useQuery } from '../api';
import { invalid } from '../lib/typed';
import { Choice, FormDialog, Loaded, TextField, toast } from '../ui';
import { draftOf } from './model/draft';
import { savePlan } from './requests';

const blank = {
  name: 'blank',
  title: 'Blank',
  description: 'No rules yet. Every check passes until you add one.',
  plan: {},
};

export function NewPlan({ onClose }: { onClose: () => void }) {
  const router = useLocation();
  const starters = useQuery(async () => [...(await call(api.GET('/v1/starter-plans'))).items, blank], []);
  const [typed, setTyped] = useState('');
  const [picked, setPicked] = useState<string>();
  const starter = starters.data?.find(({ name }) => name === picked) ?? starters.data?.[0] ?? blank;

  const create = useMutation(async () => {
    const name = typed.trim() || starter.name;
    // The name becomes part of a URL, where the server would never see one such as "..".
    if (!/^[a-z0-9_-]{1,64}$/.test(name)) throw invalid('/name', 'Use up to 64 lower-case letters, digits, - and _.');
    await savePlan(name, draftOf(starter.plan)).catch((cause: unknown) => {
      throw toApiError(cause).status === 412 ? invalid('/name', `You already have a plan named ${name}.`) : cause;
    });
    toast(`Created ${name}.`);
    router.route(`/plans/${name}`);
  });

  return (
    <FormDialog title="New plan" submit="Create plan" mutation={create} fields={['/name']} onClose={onClose}>
      <TextField
        label="Name"
        value={typed}
        onChange={setTyped}
        placeholder={starter.name}
        hint="Lower-case letters, digits, - and _."
        error={create.errorAt('/name')}
      />
      <Loaded query={starters}>
        {(items) => (
          <fieldset class="stack tight">
            <legend class="small">Start from</legend>
            {items.map((item) => (
              <Choice
                key={item.name}
                group="starter"
                title={item.title}
                checked={item === starter}
                onChoose={() => setPicked(item.name)}
              >
                {item.description}
              </Choice>
            ))}
          </fieldset>
        )}
      </Loaded>
    </FormDialog>
  );
}
