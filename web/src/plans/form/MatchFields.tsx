import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { useMutation } from '../../api';
import { FormDialog, TextField } from '../../ui';
import { type Match, unlessEmpty } from '../model/draft';
import { type Bound, EditButton, fieldsOf, OwnError } from './inputs';
import { Values } from './Values';

const dimensions = { placeholder: 'attr.NAME', suggestions: ['user', 'ip'] };

const conditions = [
  { name: 'method', label: 'Method', suggestions: ['GET', 'POST', 'PUT', 'DELETE'] },
  {
    name: 'endpoint',
    label: 'Endpoint',
    placeholder: '/orders/{id}',
    hint: '* is one segment, a final /** is any rest, and {id} also sets attr.id.',
  },
  { name: 'user', label: 'User', placeholder: 'Type an id and press Enter, or paste a list' },
  { name: 'ip', label: 'IP address', placeholder: '203.0.113.7 or 10.0.0.0/8' },
  { name: 'present', label: 'Has', ...dimensions },
  { name: 'absent', label: 'Lacks', ...dimensions },
] as const;

/** A condition without values stays in the draft, and is refused: dropping it would widen the match. */
export function MatchFields({ at, value = {}, onChange }: Bound<Match | undefined, Match>) {
  const field = fieldsOf({ at, value, onChange });
  const attrs = value.attrs ?? {};
  const attr = fieldsOf({
    at: `${at}/attrs`,
    value: attrs,
    onChange: (next) => field('attrs').onChange(unlessEmpty(next)),
  });
  const [added, setAdded] = useState<string>();
  const [naming, setNaming] = useState(false);
  const add = (part: Bound<string[] | undefined>) => {
    part.onChange(Array.isArray(part.value) ? part.value : []);
    setAdded(part.at);
  };
  const row = (part: Bound<string[] | undefined>, described: { label: string }) => (
    <Condition key={part.at} label={described.label} onRemove={() => part.onChange(undefined)}>
      <Values {...part} {...described} focused={added === part.at} />
    </Condition>
  );
  return (
    <div class="plan-match">
      {conditions.filter(({ name }) => value[name]).map((condition) => row(field(condition.name), condition))}
      {Object.keys(attrs).map((name) => row(attr(name), { label: `Attribute ${name}` }))}
      <div class="row">
        {conditions
          .filter(({ name }) => !value[name])
          .map(({ name, label }) => (
            <EditButton key={name} icon="plus" onClick={() => add(field(name))}>
              {label}
            </EditButton>
          ))}
        <EditButton icon="plus" onClick={() => setNaming(true)}>
          Attribute
        </EditButton>
      </div>
      <OwnError at={at} />
      <OwnError at={`${at}/attrs`} />
      {naming && <NameAttribute onName={(name) => add(attr(name))} onClose={() => setNaming(false)} />}
    </div>
  );
}

function Condition({
  label,
  onRemove,
  children,
}: {
  label: string;
  onRemove: () => void;
  children: ComponentChildren;
}) {
  return (
    <div class="plan-condition">
      {children}
      <EditButton variant="ghost" icon="trash" aria-label={`Remove the condition ${label}`} onClick={onRemove} />
    </div>
  );
}

function NameAttribute({ onName, onClose }: { onName: (name: string) => void; onClose: () => void }) {
  const [name, setName] = useState('');
  const submit = useMutation(() => {
    onClose();
    return Promise.resolve(onName(name.trim()));
  });
  return (
    <FormDialog title="Match an attribute" submit="Add condition" mutation={submit} onClose={onClose}>
      <TextField
        required
        pattern=".*\S.*"
        label="Attribute name"
        placeholder="tier"
        hint="As your checks send it in attrs."
        value={name}
        onChange={setName}
      />
    </FormDialog>
  );
}
