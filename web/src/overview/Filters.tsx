import type { ComponentChildren } from 'preact';
import { allPlans, useQuery } from '../api';
import { formatDateTime } from '../lib/format';
import { Icon, SearchField, Select } from '../ui';
import { KeyName } from './KeyName';
import { useScope } from './scope';

export function Filters() {
  const [{ plan, rule, key, owner, from, to }, update] = useScope();
  const plans = useQuery(allPlans, []).data ?? [];
  const names = new Set([...plans.map(({ name }) => name), plan]);
  const options = [{ value: '', label: 'All plans' }, ...[...names].filter(Boolean)];
  return (
    <div class="toolbar overview-filters">
      <Select label="Plan" hideLabel options={options} value={plan} onChange={(plan) => update({ plan, rule: '' })} />
      <SearchField label="Owner’s exact name" value={owner} onChange={(owner) => update({ owner })} />
      {key && (
        <Chip onRemove={() => update({ key: '' })}>
          Key: <KeyName id={key} />
        </Chip>
      )}
      {rule && <Chip onRemove={() => update({ rule: '' })}>Rule: {rule}</Chip>}
      {from && (
        <Chip onRemove={() => update({ from: '', to: '' })}>
          {describe(from)} to {to ? describe(to) : 'now'}
        </Chip>
      )}
    </div>
  );
}

// The address may have been typed by hand. The API then says what is wrong with it.
const describe = (time: string) => (Number.isNaN(Date.parse(time)) ? time : formatDateTime(time));

function Chip({ onRemove, children }: { onRemove: () => void; children: ComponentChildren }) {
  return (
    <button type="button" class="filter-chip" onClick={onRemove}>
      <span class="visually-hidden">Remove filter </span>
      <span class="truncate">{children}</span>
      <Icon name="close" />
    </button>
  );
}
