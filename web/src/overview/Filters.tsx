import { formatTypedTime } from '../lib/format';
import { KeyName } from '../shared/links';
import { PlanSelect } from '../shared/PlanSelect';
import { FilterChip, SearchField } from '../ui';
import { useScope } from './scope';

export function Filters() {
  const [{ plan, rule, key, owner, from, to }, update] = useScope();
  return (
    <div class="toolbar overview-filters">
      <PlanSelect hideLabel none="All plans" value={plan} onChange={(plan) => update({ plan, rule: '' })} />
      <SearchField label="Owner’s exact name" value={owner} onChange={(owner) => update({ owner })} />
      {key && (
        <FilterChip onRemove={() => update({ key: '' })}>
          Key: <KeyName id={key} />
        </FilterChip>
      )}
      {rule && <FilterChip onRemove={() => update({ rule: '' })}>Rule: {rule}</FilterChip>}
      {from && (
        <FilterChip onRemove={() => update({ from: '', to: '' })}>
          {formatTypedTime(from)} to {to ? formatTypedTime(to) : 'now'}
        </FilterChip>
      )}
    </div>
  );
}
