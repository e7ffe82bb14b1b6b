import { type ComponentChildren, createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { useSession } from '../../lib/session';
import { amountOf, fromLocalInput, toLocalInput } from '../../lib/typed';
import { Button, Icon, type Option, Select, TextField } from '../../ui';
import { type Amount, patched } from '../model/draft';
import { type Flaw, isWithin, pointerTo, shortDetail } from '../model/pointer';

export const FlawContext = createContext<Flaw | undefined>(undefined);

/** A part of the draft: where it lies, what it is, and how to replace it. */
export interface Bound<Value, Next = Value> {
  at: string;
  value: Value;
  onChange: (value: Next) => void;
}

/** Binds the fields of a part. */
export function fieldsOf<T extends object>({ at, value, onChange }: Bound<T>) {
  return <Name extends keyof T & string>(name: Name): Bound<T[Name] | undefined> => ({
    at: pointerTo(at, name),
    value: value[name],
    onChange: (next) => onChange(patched(value, { [name]: next } as Partial<T>)),
  });
}

export interface Described {
  label: string;
  hint?: string;
  placeholder?: string;
}

export function useErrorAt(at: string): string | undefined {
  const flaw = useContext(FlawContext);
  return isWithin(flaw, at) ? shortDetail(flaw) : undefined;
}

/** The error of a part as a whole, which none of its fields shows. */
export function OwnError({ at }: { at: string }) {
  const flaw = useContext(FlawContext);
  return flaw?.pointer === at ? (
    <p class="field-error" role="alert" tabIndex={-1} data-flawed>
      {shortDetail(flaw)}
    </p>
  ) : null;
}

type TextProps = Bound<string | undefined> & Described & { list?: string; inputMode?: 'decimal' };

export function TextInput({ at, value, onChange, ...rest }: TextProps) {
  const { canEdit } = useSession();
  return (
    <TextField
      {...rest}
      readOnly={!canEdit}
      spellcheck={false}
      autocapitalize="off"
      error={useErrorAt(at)}
      value={value ?? ''}
      onChange={(text) => onChange(text || undefined)}
    />
  );
}

export function AmountInput({ value, onChange, ...rest }: Bound<Amount | undefined> & Described) {
  const [typed, setTyped] = useState('');
  const type = (text = '') => {
    setTyped(text);
    onChange(amountOf(text));
  };
  return (
    <TextInput
      {...rest}
      inputMode="decimal"
      value={amountOf(typed) === value ? typed : value?.toString()}
      onChange={type}
    />
  );
}

type ChoiceProps = Bound<string | undefined> & Described & { options: Option<string>[]; fallback?: string };

/** Choosing the fallback leaves the field out. A value that is no option shows as it is, for the server to judge. */
export function ChoiceInput({ at, value, onChange, options, fallback, ...rest }: ChoiceProps) {
  const { canEdit } = useSession();
  const chosen = value ?? fallback ?? '';
  const known = options.some((option) => (typeof option === 'string' ? option : option.value) === chosen);
  return (
    <Select
      {...rest}
      disabled={!canEdit}
      error={useErrorAt(at)}
      value={chosen}
      options={known ? options : [chosen, ...options]}
      onChange={(next) => onChange(next === fallback ? undefined : next)}
    />
  );
}

/** RFC 3339 in the draft, and the browser's time zone on the screen. */
export function TimeInput({ at, value, onChange, ...rest }: Bound<string | undefined> & Described) {
  const { canEdit } = useSession();
  return (
    <TextField
      {...rest}
      type="datetime-local"
      max="9999-12-31T23:59"
      readOnly={!canEdit}
      error={useErrorAt(at)}
      value={toLocalInput(value)}
      onChange={(text) => onChange(fromLocalInput(text))}
    />
  );
}

type ButtonProps = Parameters<typeof Button>[0];

/** A button that changes the draft, which viewers do not get. */
export function EditButton(props: ButtonProps) {
  return useSession().canEdit ? <Button small {...props} /> : null;
}

interface SectionProps {
  title: string;
  summary: string;
  /** The pointers of the fields inside. A flaw in one opens the section. */
  holds: string[];
  children: ComponentChildren;
}

export function Section({ title, summary, holds, children }: SectionProps) {
  const flaw = useContext(FlawContext);
  const flawed = holds.some((pointer) => isWithin(flaw, pointer));
  const [open, setOpen] = useState(flawed);
  useEffect(() => {
    if (flawed) setOpen(true);
  }, [flawed, flaw]);
  return (
    <div class="plan-section">
      <button type="button" class="plan-toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'down' : 'right'} />
        <strong>{title}</strong> <span class="muted small truncate">{summary}</span>
      </button>
      {open && <div class="stack">{children}</div>}
    </div>
  );
}
