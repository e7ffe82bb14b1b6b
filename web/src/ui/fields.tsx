import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import { asSentence } from '../lib/format';
import { Icon } from './Icon';

/** What is wrong with a field: a sentence, or the server's error. */
export type FieldError = string | { message: string; pointer?: string };

/** The server names a field as the API does, after the places that lead up to it. Beside the field, its label will do. */
export function inWordsOf(label: string, error: FieldError): string {
  if (typeof error === 'string') return error;
  const text = error.message.replace(/^((rule "[^"]*"|[a-z_]+(\[\d+\]|\.[^:]+)?): )+/i, '');
  const [subject = ''] = text.split(' ');
  const name =
    subject
      .toLowerCase()
      .replace(/\[\d+\]$/, '')
      .split('.')
      .at(-1) ?? '';
  const isOurs = error.pointer?.split('/').includes(name);
  return isOurs && label ? label + text.slice(subject.length) : asSentence(text);
}

export interface Labelled {
  label: string;
  /** The label is only read out, as in a toolbar. */
  hideLabel?: boolean;
  hint?: ComponentChildren;
  error?: FieldError;
}

interface ControlProps {
  id: string;
  'aria-invalid': boolean;
  'aria-describedby': string | undefined;
}

/** Ties a label, a hint and an error to any control. */
export function Field(props: Labelled & { children: (control: ControlProps) => ComponentChildren }) {
  const { label, hideLabel, hint, error, children } = props;
  const id = useId();
  const note = error ? inWordsOf(label, error) : hint;
  return (
    <div class="field">
      <label for={id} class={hideLabel ? 'visually-hidden' : undefined}>
        {label}
      </label>
      {children({ id, 'aria-invalid': Boolean(error), 'aria-describedby': note ? `${id}-note` : undefined })}
      {note && (
        <p id={`${id}-note`} class={error ? 'field-error' : 'field-hint'} role={error ? 'alert' : undefined}>
          {note}
        </p>
      )}
    </div>
  );
}

type Bound<Value> = Labelled & { value: Value; onChange: (value: Value) => void };
type Native<Tag extends 'input' | 'select'> = Omit<JSX.IntrinsicElements[Tag], keyof Bound<string> | 'role'>;

export function TextField({ label, hideLabel, hint, error, onChange, ...rest }: Bound<string> & Native<'input'>) {
  return (
    <Field {...{ label, hideLabel, hint, error }}>
      {(control) => (
        <input autocomplete="off" {...control} {...rest} onInput={(event) => onChange(event.currentTarget.value)} />
      )}
    </Field>
  );
}

/** For a few lines of code or data. */
export function TextArea({ value, onChange, placeholder, ...labelled }: Bound<string> & { placeholder?: string }) {
  return (
    <Field {...labelled}>
      {(control) => (
        <textarea
          {...control}
          class="mono"
          rows={3}
          spellcheck={false}
          autocapitalize="off"
          placeholder={placeholder}
          value={value}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

export type Option<Value extends string> = Value | { value: Value; label: string };

export function spelledOut<Value extends string>(option: Option<Value>) {
  return typeof option === 'string' ? { value: option, label: option } : option;
}

type SelectProps<Value extends string> = Bound<Value> & { options: readonly Option<Value>[] } & Native<'select'>;

export function Select<Value extends string>(props: SelectProps<Value>) {
  const { label, hideLabel, hint, error, onChange, options, ...rest } = props;
  return (
    <Field {...{ label, hideLabel, hint, error }}>
      {(control) => (
        <select {...control} {...rest} onChange={(event) => onChange(event.currentTarget.value as Value)}>
          {options.map(spelledOut).map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface CheckboxProps {
  label: ComponentChildren;
  hint?: ComponentChildren;
  checked: boolean;
  disabled?: boolean;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, hint, onChange, ...rest }: CheckboxProps) {
  return (
    <label class="checkbox">
      <input type="checkbox" {...rest} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>
        {label}
        {hint && <span class="field-hint">{hint}</span>}
      </span>
    </label>
  );
}

const typingPause = 250;

/** Reports its text once typing pauses. */
export function SearchField({ label, value, onChange }: Omit<Bound<string>, 'error'>) {
  const [draft, setDraft] = useState<string>();
  const timer = useRef<number>();
  useEffect(() => () => clearTimeout(timer.current), []);
  const type = (text: string) => {
    setDraft(text);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => {
      onChange(text);
      setDraft(undefined);
    }, typingPause);
  };
  return (
    <div class="search">
      <Icon name="search" />
      <TextField type="search" label={label} hideLabel placeholder={label} value={draft ?? value} onChange={type} />
    </div>
  );
}
