import { useSession } from '../../lib/session';
import { Checkbox } from '../../ui';
import { algorithmOf, algorithms, calendarPeriods, shows, uses, withAlgorithm } from '../model/algorithms';
import { patched, type Rule } from '../model/draft';
import { BreakerFields, RoomFields } from './GateFields';
import { AmountInput, type Bound, ChoiceInput, fieldsOf, OwnError, TextInput } from './inputs';
import { Timezone } from './Timezone';

const algorithmOptions = algorithms.map(({ name, title }) => ({ value: name, label: title }));

const slotLife = { label: 'Slot lifetime', placeholder: '30s', hint: 'Unless it is settled' };
const lifetimes: Record<string, typeof slotLife> = {
  breaker: { label: 'Probe lifetime', placeholder: '30s', hint: 'Unless it reports' },
  waiting_room: { label: 'Idle time', placeholder: '5m', hint: 'Then the seat is free' },
};

/** The rule's name, its algorithm, and the fields that this algorithm has. */
export function LimitFields(bound: Bound<Rule>) {
  const { canEdit } = useSession();
  const { value: rule, onChange } = bound;
  const field = fieldsOf(bound);
  const algorithm = algorithmOf(rule);
  const setCycle = (period?: string) => onChange(patched(rule, { period, anchor_day: undefined }));
  return (
    <>
      <div class="form-grid">
        <TextInput {...field('name')} label="Name" hint="Answers and usage figures refer to it." />
        <ChoiceInput
          {...field('algorithm')}
          label="Algorithm"
          hint={algorithm.purpose}
          options={algorithmOptions}
          fallback="token_bucket"
          onChange={(name = 'token_bucket') => onChange(withAlgorithm(rule, name))}
        />
      </div>
      <div class="plan-fields">
        {shows(rule, 'limit') && (
          <AmountInput
            {...field('limit')}
            label="Limit"
            hint={algorithm.name === 'waiting_room' ? 'Visitors at once' : undefined}
          />
        )}
        {algorithm.name === 'calendar' ? (
          <ChoiceInput {...field('period')} label="Period" options={calendarPeriods} onChange={setCycle} />
        ) : (
          shows(rule, 'period') && <TextInput {...field('period')} label="Period" hint="Such as 1s, 15m or 7d" />
        )}
        {shows(rule, 'burst') && (
          <AmountInput
            {...field('burst')}
            label="Burst"
            placeholder={algorithm.name === 'leaky_bucket' ? '1' : 'Same as the limit'}
            hint="Most at once"
          />
        )}
        {shows(rule, 'warmup') && <TextInput {...field('warmup')} label="Warm-up time" hint="To reach the full rate" />}
        {shows(rule, 'max_wait') && (
          <TextInput
            {...field('max_wait')}
            label="Longest wait"
            placeholder={algorithm.needs.max_wait ? undefined : '0s'}
            hint="Queue, then reject"
          />
        )}
        {shows(rule, 'cells') && (
          <AmountInput {...field('cells')} label="Cells" placeholder="10" hint="Steps in the window" />
        )}
        {shows(rule, 'timezone') && <Timezone {...field('timezone')} />}
        {shows(rule, 'anchor_day') && (
          <AmountInput {...field('anchor_day')} label="First day" placeholder="1" hint="Of the billing month" />
        )}
        <BreakerFields {...bound} />
        {shows(rule, 'ttl') && <TextInput {...field('ttl')} {...(lifetimes[algorithm.name] ?? slotLife)} />}
        <RoomFields {...bound} />
      </div>
      {shows(rule, 'borrow') && (
        <div>
          <Checkbox
            label="Allow borrowing"
            hint={
              uses(rule, 'borrow') ? 'A large cost passes on one token, and later checks wait out the debt.' : undefined
            }
            disabled={!canEdit}
            checked={rule.borrow ?? false}
            onChange={(on) => field('borrow').onChange(on || undefined)}
          />
          <OwnError at={field('borrow').at} />
        </div>
      )}
    </>
  );
}
