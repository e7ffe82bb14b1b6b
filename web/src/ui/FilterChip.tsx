import type { ComponentChildren } from 'preact';
import { Icon } from './Icon';

/** A filter in force. A click removes it. */
export function FilterChip({ onRemove, children }: { onRemove: () => void; children: ComponentChildren }) {
  return (
    <button type="button" class="filter-chip" onClick={onRemove}>
      <span class="visually-hidden">Remove filter </span>
      <span class="truncate">{children}</span>
      <Icon name="close" />
    </button>
  );
}
