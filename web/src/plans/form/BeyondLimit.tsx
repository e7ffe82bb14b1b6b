import { asSentence } from '../../lib/format';
import { useSession } from '../../lib/session';
import { Checkbox } from '../../ui';
import { uses } from '../model/algorithms';
import { type Rule, spansOwners } from '../model/draft';
import { beyondText } from '../model/sentences';
import { AmountInput, type Bound, fieldsOf, OwnError, Section } from './inputs';

/** What meets a charge once a calendar's limit is used. */
export function BeyondLimit(bound: Bound<Rule>) {
  const { canEdit } = useSession();
  const rule = bound.value;
  const field = fieldsOf(bound);
  const [credits, overage] = [field('credits'), field('overage')];
  const takesCredits = uses(rule, 'credits') && !rule.by?.length && !spansOwners(rule);
  return (
    <Section
      title="Past the limit"
      summary={asSentence(beyondText(rule) || 'checks are rejected')}
      holds={[credits.at, overage.at]}
    >
      <div>
        <Checkbox
          label="Spend the owner’s credit"
          hint={
            takesCredits
              ? 'You add it on the owner’s page. For prepaid use alone, set the limit to 0.'
              : 'Only for a calendar quota with one counter for each owner.'
          }
          disabled={!canEdit || !(takesCredits || credits.value)}
          checked={credits.value ?? false}
          onChange={(on) => credits.onChange(on || undefined)}
        />
        <OwnError at={credits.at} />
      </div>
      <AmountInput
        {...overage}
        label="Overage"
        placeholder="None"
        hint="How much more may be used in a cycle, after the limit and any credit."
      />
    </Section>
  );
}
