import { asSentence } from '../../lib/format';
import { useSession } from '../../lib/session';
import { Checkbox } from '../../ui';
import type { Ban } from '../model/draft';
import { banText } from '../model/gates';
import { AmountInput, type Bound, fieldsOf, OwnError, Section, TextInput } from './inputs';
import { Values } from './Values';

const firstBan: Ban = { after: 3, within: '1m', for: ['10m'] };

export function BanSection({ at, value, onChange }: Bound<Ban | undefined>) {
  return (
    <Section title="Ban" summary={value ? asSentence(banText(value)) : 'Off'} holds={[at]}>
      <Checkbox
        label="Ban a subject that this rule keeps rejecting"
        hint="Until the ban ends, each of its checks that the rule applies to is refused."
        disabled={!useSession().canEdit}
        checked={value !== undefined}
        onChange={(on) => onChange(on ? firstBan : undefined)}
      />
      {value && <BanFields at={at} value={value} onChange={onChange} />}
      <OwnError at={at} />
    </Section>
  );
}

function BanFields(bound: Bound<Ban>) {
  const field = fieldsOf(bound);
  return (
    <>
      <div class="plan-fields">
        <AmountInput {...field('after')} label="Rejections" placeholder="1" hint="That start a ban" />
        <TextInput {...field('within')} label="Within" placeholder="1m" />
      </div>
      <Values
        {...field('for')}
        repeats
        label="Ban lengths"
        placeholder="10m"
        hint="Each further ban takes the next length, and the last repeats."
      />
    </>
  );
}
