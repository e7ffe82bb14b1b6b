import { useEffect, useRef, useState } from 'preact/hooks';
import { formatNumber } from '../../lib/format';
import { useSession } from '../../lib/session';
import { Button, Field, Icon } from '../../ui';
import { without } from '../model/draft';
import { type Bound, type Described, EditButton, useErrorAt } from './inputs';

type ValuesProps = Bound<string[] | undefined, string[]> &
  Described & {
    suggestions?: string[];
    focused?: boolean;
    /** The values are a sequence, so one may come twice. */
    repeats?: boolean;
  };

const firstShown = 20;

/** A pasted JSON list loses its brackets and quotes, and a null in it is no value. */
function itemsIn(text: string): string[] {
  const list = /^\s*\[(.*)\]\s*$/s.exec(text)?.[1];
  const items = (list && /[",]/.test(list) ? list : text).split(/[,\n]/).map((item) => item.trim());
  return items.filter((item) => item !== '' && item !== 'null').map((item) => item.replace(/^"(.+)"$/, '$1'));
}

/** A list of values. Enter, a comma or leaving the field adds what was typed, and a pasted list adds all its items. */
export function Values({
  at,
  value = [],
  onChange,
  label,
  hint,
  placeholder,
  suggestions = [],
  focused,
  repeats,
}: ValuesProps) {
  const { canEdit } = useSession();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState('');
  const [shown, setShown] = useState(firstShown);
  useEffect(() => {
    if (focused) input.current?.focus();
  }, [focused]);

  const add = (text: string) => {
    const added = itemsIn(text);
    setTyped('');
    if (added.length > 0) onChange(repeats ? [...value, ...added] : [...new Set([...value, ...added])]);
  };
  const remove = (index: number) => {
    onChange(without(value, index));
    input.current?.focus();
  };
  const addOnKey = (event: KeyboardEvent) => {
    if (event.isComposing || (event.key !== 'Enter' && event.key !== ',')) return;
    event.preventDefault();
    add(typed);
  };
  // A text input would turn the lines of a pasted column into one.
  const addPastedList = (event: ClipboardEvent) => {
    const pasted = event.clipboardData?.getData('text') ?? '';
    if (!canEdit || !/[,\n]/.test(pasted)) return;
    event.preventDefault();
    add(typed + pasted);
  };

  return (
    <Field label={label} hint={hint} error={useErrorAt(at)}>
      {(control) => (
        <div class="plan-values">
          {value.slice(0, shown).map((item, index) => (
            <span key={index} class="plan-value mono">
              {item}
              {canEdit && (
                <button type="button" aria-label={`Remove ${item}`} onClick={() => remove(index)}>
                  <Icon name="close" />
                </button>
              )}
            </span>
          ))}
          {value.length > shown && (
            <Button small variant="ghost" onClick={() => setShown(shown * 10)}>
              {formatNumber(value.length - shown)} more
            </Button>
          )}
          <input
            {...control}
            ref={input}
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
            readOnly={!canEdit}
            placeholder={canEdit && value.length === 0 ? placeholder : undefined}
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
            onKeyDown={addOnKey}
            onPaste={addPastedList}
            onBlur={() => add(typed)}
          />
          {suggestions
            .filter((item) => !value.includes(item))
            .map((item) => (
              <EditButton
                key={item}
                variant="ghost"
                icon="plus"
                aria-label={`Add ${item}`}
                onClick={() => {
                  add(item);
                  input.current?.focus();
                }}
              >
                {item}
              </EditButton>
            ))}
        </div>
      )}
    </Field>
  );
}
