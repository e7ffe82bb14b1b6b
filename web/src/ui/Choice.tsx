import type { ComponentChildren } from 'preact';

interface ChoiceProps {
  group: string;
  title: string;
  checked: boolean;
  onChoose: () => void;
  children: ComponentChildren;
}

/** A radio button as a card. */
export function Choice({ group, title, checked, onChoose, children }: ChoiceProps) {
  return (
    <label class="choice">
      <input type="radio" name={group} checked={checked} onChange={onChoose} />
      <span class="grow">
        <strong>{title}</strong> <span class="field-hint">{children}</span>
      </span>
    </label>
  );
}
