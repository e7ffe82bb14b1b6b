import { useState } from 'preact/hooks';
import { Field, type Labelled } from './fields';

/** Stands for a time that is half typed. The browser reports one as empty, which would mean never. */
export const unfinishedTime = 'unfinished';

function toLocalInput(at: string | undefined): string {
  const time = new Date(at ?? NaN);
  if (Number.isNaN(time.getTime())) return '';
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function timeIn({ value, validity }: HTMLInputElement): string | undefined {
  if (validity.badInput) return unfinishedTime;
  return value ? new Date(value).toISOString().replace('.000', '') : undefined;
}

interface TimeFieldProps extends Labelled {
  value: string | undefined;
  onChange: (value: string | undefined) => void;
  readOnly?: boolean;
}

/** RFC 3339 in the value, and the browser's time zone on the screen. */
export function TimeField({ value, onChange, readOnly, error, ...labelled }: TimeFieldProps) {
  const [typing, setTyping] = useState(false);
  const shown = toLocalInput(value);
  const unfinished = value === unfinishedTime;
  // No input event comes while the value stays empty.
  const read = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    if (input.value !== shown || input.validity.badInput !== unfinished) onChange(timeIn(input));
  };
  const complaint = unfinished && (error || !typing) ? 'Finish the date and the time, or clear them.' : error;
  return (
    <Field {...labelled} error={complaint}>
      {(control) => (
        <input
          {...control}
          type="datetime-local"
          max="9999-12-31T23:59"
          readOnly={readOnly}
          value={shown}
          onInput={read}
          onKeyUp={read}
          onFocus={() => setTyping(true)}
          onBlur={(event) => {
            setTyping(false);
            read(event);
          }}
        />
      )}
    </Field>
  );
}
