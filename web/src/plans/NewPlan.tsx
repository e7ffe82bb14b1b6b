import { useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { api, call, toApiError, useMutation, useQuery } from '../api';
import { invalid } from '../lib/typed';
import { Choice, FormDialog, Loaded, TextField, toast } from '../ui';
import { Imported, ImportFields, useImport } from './Import';
import { draftOf } from './model/draft';
import { savePlan } from './requests';

const blank = {
  name: 'blank',
  title: 'Blank',
  description: 'No rules yet. Every check passes until you add one.',
  plan: {},
};

const fromFile = {
  name: 'imported',
  title: 'Another limiter',
  description: 'The limits in a file of nginx, Envoy, Kong, Spring Cloud Gateway or Sentinel.',
  plan: {},
};

export function NewPlan({ onClose }: { onClose: () => void }) {
  const router = useLocation();
  const starters = useQuery(async () => [...(await call(api.GET('/v1/starter-plans'))).items, fromFile, blank], []);
  const [typed, setTyped] = useState('');
  const [picked, setPicked] = useState<string>();
  const starter = starters.data?.find(({ name }) => name === picked) ?? starters.data?.[0] ?? blank;
  const importing = useImport();
  const isImport = starter === fromFile;
  const source = isImport ? importing.result : starter;

  const create = useMutation(async () => {
    // An import takes two steps, so that its notes are read before the plan is saved.
    if (!source) return importing.read();
    const name = typed.trim() || source.name;
    // The name becomes part of a URL, where the server would never see one such as "..".
    if (!/^[a-z0-9_-]{1,64}$/.test(name)) throw invalid('/name', 'Use up to 64 lower-case letters, digits, - and _.');
    await savePlan(name, draftOf(source.plan)).catch((cause: unknown) => {
      throw toApiError(cause).status === 412 ? invalid('/name', `You already have a plan named ${name}.`) : cause;
    });
    toast(`Created ${name}.`);
    router.route(`/plans/${name}`);
  });

  return (
    <FormDialog
      title="New plan"
      submit={source ? 'Create plan' : 'Read the file'}
      wide={isImport}
      mutation={create}
      fields={['/name', '/text']}
      onClose={onClose}
    >
      <TextField
        label="Name"
        value={typed}
        onChange={setTyped}
        placeholder={source?.name}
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
      {isImport && (
        <ImportFields importing={importing} error={create.errorAt('/text')?.message} onEdit={create.reset} />
      )}
      {isImport && importing.result && <Imported result={importing.result} />}
    </FormDialog>
  );
}
