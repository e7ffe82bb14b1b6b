import { shows } from '../model/algorithms';
import type { Rule } from '../model/draft';
import { watchesFailures } from '../model/gates';
import { AmountInput, type Bound, fieldsOf, TextInput, TimeInput } from './inputs';

export function BreakerFields(bound: Bound<Rule>) {
  const rule = bound.value;
  const field = fieldsOf(bound);
  return (
    <>
      {shows(rule, 'min_calls') && (
        <AmountInput {...field('min_calls')} label="Minimum calls" placeholder="10" hint="Fewer never open it" />
      )}
      {shows(rule, 'error_ratio') && (
        <AmountInput
          {...field('error_ratio')}
          label="Failed share"
          placeholder={watchesFailures(rule) ? '0.5' : 'Not watched'}
          hint="From 0 to 1"
        />
      )}
      {shows(rule, 'slow') && (
        <TextInput {...field('slow')} label="Slow after" placeholder="Never" hint="Such as 800ms" />
      )}
      {shows(rule, 'slow_ratio') && (
        <AmountInput
          {...field('slow_ratio')}
          label="Slow share"
          placeholder={rule.slow ? '0.5' : 'Not watched'}
          hint="From 0 to 1"
        />
      )}
      {shows(rule, 'open_for') && (
        <TextInput {...field('open_for')} label="Open for" placeholder="30s" hint="Then probes pass" />
      )}
      {shows(rule, 'probes') && (
        <AmountInput {...field('probes')} label="Probes" placeholder="1" hint="All must succeed" />
      )}
    </>
  );
}

export function RoomFields(bound: Bound<Rule>) {
  const rule = bound.value;
  const field = fieldsOf(bound);
  return (
    <>
      {shows(rule, 'max_queue') && (
        <AmountInput {...field('max_queue')} label="Longest queue" placeholder="250,000" hint="More are turned away" />
      )}
      {shows(rule, 'opens_at') && (
        <div class="plan-field-wide">
          <TimeInput
            {...field('opens_at')}
            label="Opens at"
            hint="Optional, in your time zone. Earlier visitors are put in random order."
          />
        </div>
      )}
    </>
  );
}
