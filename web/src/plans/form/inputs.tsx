import { type ComponentChildren, createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { useSession } from '../../lib/session';
import { amountOf, doubtAbout } from '../../lib/typed';
import { Button, type FieldError, Icon, inWordsOf, type Option, Select, TextField, TimeField } from '../../ui';
import { type Amount, patched } from '../model/draft';
import { type Flaw, isWithin, pointerTo } from '../model/pointer';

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

export function useErrorAt(at: string): FieldError | undefined {
  const flaw = useContext(FlawContext);
  return isWithin(flaw, at) ? { message: flaw.detail, pointer: flaw.pointer } : undefined;
}

/** The error of a part as a whole, which none of its fields shows. */
export function OwnError({ at }: { at: string }) {
  const flaw = useContext(FlawContext);
  return flaw?.pointer === at ? (
    <p class="field-error" role="alert" tabIndex={-1} data-flawed>
      {inWordsOf('', { message: flaw.detail })}
    </p>
  ) : null;
}

type TextProps = Bound<string | undefined> & Described & { list?: string; inputMode?: 'decimal'; doubt?: string };

export function TextInput({ at, value, onChange, doubt, ...rest }: TextProps) {
  const { canEdit } = useSession();
  const error = useErrorAt(at);
  return (
    <TextField
      {...rest}
      readOnly={!canEdit}
      spellcheck={false}
      autocapitalize="off"
      error={doubt ?? error}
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
      doubt={typeof value === 'string' ? doubtAbout(value) : undefined}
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

export function TimeInput({ at, ...rest }: Bound<string | undefined> & Described) {
  return <TimeField {...rest} readOnly={!useSession().canEdit} error={useErrorAt(at)} />;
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
