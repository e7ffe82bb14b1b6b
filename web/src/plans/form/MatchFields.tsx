import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { useMutation } from '../../api';
import { Checkbox, FormDialog, TextField } from '../../ui';
import { type Match, unlessEmpty, withMethodsApart } from '../model/draft';
import { type Bound, EditButton, fieldsOf, OwnError } from './inputs';
import { ScheduleFields } from './ScheduleFields';
import { Values } from './Values';

const dimensions = { placeholder: 'attr.NAME', suggestions: ['user', 'ip'] };

const conditions = [
  { name: 'method', label: 'Method', suggestions: ['GET', 'POST', 'PUT', 'DELETE'] },
  {
    name: 'endpoint',
    label: 'Endpoint',
    placeholder: '/orders/{id}',
    hint: '* is one segment or the end of one, a final /** is any rest, and {id} also sets attr.id.',
  },
  { name: 'user', label: 'User', placeholder: 'Type an id and press Enter, or paste a list' },
  { name: 'owner', label: 'Owner', placeholder: 'acme', hint: 'The owner of the key that makes the check.' },
  { name: 'ip', label: 'IP address', placeholder: '203.0.113.7 or 10.0.0.0/8' },
  { name: 'present', label: 'Has', ...dimensions },
  { name: 'absent', label: 'Lacks', ...dimensions },
] as const;

/** Binds an object that is left out of the draft while it is empty. */
function optional<T extends object>({ at, value, onChange }: Bound<T | undefined>): Bound<T> {
  return { at, value: value ?? ({} as T), onChange: (next) => onChange(unlessEmpty(next)) };
}

/** A condition without values stays in the draft, and is refused: dropping it would widen the match. */
export function MatchFields({ at, value = {}, onChange }: Bound<Match | undefined, Match>) {
  const field = fieldsOf({ at, value, onChange: (next: Match) => onChange(withMethodsApart(next)) });
  const prefix = fieldsOf(optional(field('prefix')));
  const [attrs, attrPrefixes] = [optional(field('attrs')), optional(prefix('attrs'))];
  const time = field('time');
  const fixed = [
    ...conditions.map(({ name, ...described }) => ({ ...field(name), ...described })),
    { ...prefix('user'), label: 'User starts with', placeholder: 'bot-' },
  ];
  const named = (bound: typeof attrs, suffix: string) =>
    Object.keys(bound.value).map((name) => ({ ...fieldsOf(bound)(name), label: `Attribute ${name}${suffix}` }));
  const rows = [...fixed.filter((part) => part.value), ...named(attrs, ''), ...named(attrPrefixes, ' starts with')];
  const [added, setAdded] = useState<string>();
  const [naming, setNaming] = useState(false);
  const add = (part: Bound<string[] | undefined>) => {
    part.onChange(Array.isArray(part.value) ? part.value : []);
    setAdded(part.at);
  };
  return (
    <div class="plan-match">
      {rows.map((part) => (
        <Condition key={part.at} label={part.label} onRemove={() => part.onChange(undefined)}>
          <Values {...part} focused={added === part.at} />
        </Condition>
      ))}
      {time.value && (
        <Condition label="Time" onRemove={() => time.onChange(undefined)}>
          <ScheduleFields {...time} value={time.value} />
        </Condition>
      )}
      <div class="row">
        {fixed
          .filter((part) => !part.value)
          .map((part) => (
            <EditButton key={part.at} icon="plus" onClick={() => add(part)}>
              {part.label}
            </EditButton>
          ))}
        <EditButton icon="plus" onClick={() => setNaming(true)}>
          Attribute
        </EditButton>
        {!time.value && (
          <EditButton icon="plus" onClick={() => time.onChange({})}>
            Time
          </EditButton>
        )}
      </div>
      {[at, attrs.at, field('prefix').at, attrPrefixes.at].map((pointer) => (
        <OwnError key={pointer} at={pointer} />
      ))}
      {naming && (
        <NameAttribute
          onName={(name, byPrefix) => add(fieldsOf(byPrefix ? attrPrefixes : attrs)(name))}
          onClose={() => setNaming(false)}
        />
      )}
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

interface NameAttributeProps {
  onName: (name: string, byPrefix: boolean) => void;
  onClose: () => void;
}

function NameAttribute({ onName, onClose }: NameAttributeProps) {
  const [byPrefix, setByPrefix] = useState(false);
  const [name, setName] = useState('');
  const submit = useMutation(() => {
    onClose();
    return Promise.resolve(onName(name.trim(), byPrefix));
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
      <Checkbox label="Match how its value starts" checked={byPrefix} onChange={setByPrefix} />
    </FormDialog>
  );
}
