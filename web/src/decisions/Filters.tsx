import { useState } from 'preact/hooks';
import { formatTypedTime } from '../lib/format';
import { rangeOptions } from '../lib/range';
import { idInPlaceOfSecret, isKeyId, KeyName } from '../shared/links';
import { Button, FilterChip, Segmented, Select, TextField } from '../ui';

export const noFilters = {
  result: '',
  reason: '',
  user: '',
  ip: '',
  endpoint: '',
  key: '',
  owner: '',
  plan: '',
  rule: '',
  from: '',
  to: '',
};

export type Filters = typeof noFilters & { range: string };

const results = [
  { value: '', label: 'All' },
  { value: 'allowed', label: 'Allowed' },
  { value: 'rejected', label: 'Rejected' },
  { value: 'would_be_rejected', label: 'Would reject' },
];

const typedFields = [
  { value: 'user', label: 'User' },
  { value: 'ip', label: 'Address' },
  { value: 'endpoint', label: 'Endpoint' },
  { value: 'key', label: 'Key' },
  { value: 'owner', label: 'Owner' },
  { value: 'plan', label: 'Plan' },
  { value: 'rule', label: 'Rule' },
] as const;

const chips = [
  ...typedFields,
  { value: 'reason', label: 'Reason' },
  { value: 'from', label: 'From' },
  { value: 'to', label: 'To' },
] as const;

interface FilterProps {
  filters: Filters;
  onChange: (filters: Partial<Filters>) => void;
}

function AddFilter({ onChange }: Pick<FilterProps, 'onChange'>) {
  const [field, setField] = useState<(typeof typedFields)[number]['value']>('user');
  const [text, setText] = useState('');
  const add = (event: Event) => {
    event.preventDefault();
    void idInPlaceOfSecret(text.trim()).then((value) => onChange({ [value === text.trim() ? field : 'key']: value }));
    setText('');
  };
  return (
    <form class="add-filter" onSubmit={add}>
      <Select label="Filter by" hideLabel options={typedFields} value={field} onChange={setField} />
      <TextField
        label="Filter value"
        hideLabel
        required
        placeholder={field === 'key' ? 'The key’s id or secret' : 'Exact value'}
        value={text}
        onChange={setText}
      />
      <Button type="submit">Filter</Button>
    </form>
  );
}

function ChipValue({ field, text }: { field: string; text: string }) {
  if ((field === 'key' || field === 'owner') && isKeyId(text)) return <KeyName id={text} />;
  return <>{field === 'from' || field === 'to' ? formatTypedTime(text) : text}</>;
}

export function FilterBar({ filters, onChange }: FilterProps) {
  const active = chips.filter(({ value }) => filters[value]);
  const ranges = rangeOptions.map((value) => ({ value, label: `Last ${value}` }));
  return (
    <div class="toolbar">
      <Segmented label="Result" options={results} value={filters.result} onChange={(result) => onChange({ result })} />
      <AddFilter onChange={onChange} />
      {!filters.from && (
        <Select
          label="Time range"
          hideLabel
          options={ranges}
          value={filters.range}
          onChange={(range) => onChange({ range, to: '' })}
        />
      )}
      {active.length > 0 && (
        <div class="row filter-chips">
          {active.map(({ value: field, label }) => (
            <FilterChip key={field} onRemove={() => onChange({ [field]: '' })}>
              {label}: <ChipValue field={field} text={filters[field]} />
            </FilterChip>
          ))}
        </div>
      )}
    </div>
  );
}
