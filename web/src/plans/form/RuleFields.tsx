import { plural } from '../../lib/format';
import { useSession } from '../../lib/session';
import { Checkbox } from '../../ui';
import { shows, uses } from '../model/algorithms';
import { amountText } from '../model/amounts';
import { type Adaptive, type Override, patched, type Rule, spansOwners, unlessEmpty } from '../model/draft';
import { matchText, overrideTerms, scopeSentence } from '../model/sentences';
import { BanSection } from './BanFields';
import { BeyondLimit } from './BeyondLimit';
import { AmountInput, type Bound, ChoiceInput, fieldsOf, OwnError, Section, TextInput, TimeInput } from './inputs';
import { ItemList, MatchList } from './ItemList';
import { LimitFields } from './LimitFields';
import { MatchFields } from './MatchFields';
import { Prices } from './PriceFields';
import { Values } from './Values';

export function RuleFields(bound: Bound<Rule>) {
  const rule = bound.value;
  return (
    <>
      <OwnError at={bound.at} />
      <LimitFields {...bound} />
      <Counters {...bound} />
      <div>
        <AppliesTo {...bound} />
        {shows(rule, 'price') && <Prices {...fieldsOf(bound)('price')} />}
        {(shows(rule, 'credits') || shows(rule, 'overage')) && <BeyondLimit {...bound} />}
        {shows(rule, 'overrides') && <Overrides {...bound} />}
        {shows(rule, 'ban') && <BanSection {...fieldsOf(bound)('ban')} />}
        {shows(rule, 'adaptive') && <AdaptiveLimit {...fieldsOf(bound)('adaptive')} />}
        <Behaviour {...bound} />
      </div>
    </>
  );
}

const scopes = [
  { value: 'owner', label: 'Each owner has its own' },
  { value: 'tenant', label: 'All owners share them' },
];

function scopeHint(rule: Rule): string {
  return spansOwners(rule)
    ? 'Shared with other plans too, if their rule of this name counts the same way. Owners’ own limits and billing days do not apply.'
    : 'One owner’s traffic never uses up another’s limit.';
}

function byHint(rule: Rule): string {
  if (rule.by?.length) return 'Each combination has its own counter. A check without these values skips the rule.';
  return `With nothing here, ${spansOwners(rule) ? 'all owners share' : 'each owner has'} one counter.`;
}

function Fold({ at, value, onChange }: Bound<boolean | undefined>) {
  return (
    <div>
      <Checkbox
        label="Ignore case and outer spaces"
        hint="In users and attributes, so that Ann@Example.com counts as ann@example.com."
        disabled={!useSession().canEdit}
        checked={value ?? false}
        onChange={(on) => onChange(on || undefined)}
      />
      <OwnError at={at} />
    </div>
  );
}

function Counters(bound: Bound<Rule>) {
  const { value: rule, onChange } = bound;
  const field = fieldsOf(bound);
  const setBy = (by: string[]) =>
    onChange(patched(rule, { by: unlessEmpty(by), ipv6_prefix: by.includes('ip') ? rule.ipv6_prefix : undefined }));
  return (
    <>
      <ChoiceInput
        {...field('scope')}
        label="Whose counters"
        options={scopes}
        fallback="owner"
        hint={scopeHint(rule)}
      />
      <Values
        {...field('by')}
        label="Count separately by"
        placeholder="attr.NAME"
        hint={byHint(rule)}
        suggestions={['user', 'ip', 'method', 'endpoint']}
        onChange={setBy}
      />
      <Fold {...field('fold')} />
      {(rule.by?.includes('ip') || rule.ipv6_prefix !== undefined) && (
        <div class="plan-fields">
          <AmountInput {...field('ipv6_prefix')} label="IPv6 prefix" placeholder="64" hint="Bits of one subject" />
        </div>
      )}
    </>
  );
}

function AppliesTo(bound: Bound<Rule>) {
  const { canEdit } = useSession();
  const field = fieldsOf(bound);
  const [match, except, count] = [field('match'), field('except'), field('count')];
  return (
    <Section title="Applies to" summary={scopeSentence(bound.value)} holds={[match.at, except.at, count.at]}>
      <fieldset>
        <legend>Checks that fit every condition</legend>
        <MatchFields {...match} onChange={(next) => match.onChange(unlessEmpty(next))} />
      </fieldset>
      <fieldset>
        <legend>Except those that fit any of these</legend>
        <MatchList {...except} noun="exception" />
      </fieldset>
      {shows(bound.value, 'count') && (
        <Checkbox
          label="Fill the counter with other traffic"
          hint="To hold back one kind of check while another is busy."
          disabled={!canEdit}
          checked={count.value !== undefined}
          onChange={(on) => count.onChange(on ? {} : undefined)}
        />
      )}
      {count.value && (
        <fieldset>
          <legend>Checks that fill the counter</legend>
          <MatchFields {...count} />
        </fieldset>
      )}
    </Section>
  );
}

function Overrides(bound: Bound<Rule>) {
  const rule = bound.value;
  const overrides = fieldsOf(bound)('overrides');
  const count = overrides.value?.length ?? 0;
  return (
    <Section title="Overrides" summary={count > 0 ? plural(count, 'override') : 'None'} holds={[overrides.at]}>
      <p class="muted small">Other limits for some checks. The first that fits and has not expired wins.</p>
      <ItemList<Override>
        {...overrides}
        ordered
        noun="override"
        blank={{ match: { user: [] }, limit: rule.limit }}
        summary={(override) => (
          <>
            <span>{matchText(override.match) || 'Add a condition'}</span>{' '}
            <span class="muted">{overrideTerms(override)}</span>
          </>
        )}
        fields={(override) => <OverrideFields {...override} rule={rule} />}
      />
    </Section>
  );
}

function OverrideFields({ rule, ...bound }: Bound<Override> & { rule: Rule }) {
  const field = fieldsOf(bound);
  const offers = (name: 'burst' | 'overage') => uses(rule, name) || bound.value[name] !== undefined;
  return (
    <>
      <MatchFields {...field('match')} />
      <div class="form-grid">
        <AmountInput {...field('limit')} label="Limit" />
        {offers('burst') && <AmountInput {...field('burst')} label="Burst" placeholder="Default" />}
        {offers('overage') && <AmountInput {...field('overage')} label="Overage" placeholder="Unchanged" />}
        <TimeInput {...field('expires_at')} label="Expires" hint="In your time zone. Empty is never." />
      </div>
      <OwnError at={bound.at} />
    </>
  );
}

function AdaptiveLimit({ at, value, onChange }: Bound<Adaptive | undefined>) {
  const field = fieldsOf<Adaptive>({ at, value: value ?? {}, onChange: (next) => onChange(unlessEmpty(next)) });
  return (
    <Section
      title="Adaptive limit"
      summary={value ? `Falls as low as ${amountText(value.min ?? 1)} under load` : 'Off'}
      holds={[at]}
    >
      <p class="muted small">
        Give a target to lower the limit while your system reports more than that to <code>POST /v1/load</code>.
      </p>
      <div class="plan-fields">
        <TextInput {...field('target_latency')} label="Target latency" hint="Such as 250ms" />
        <AmountInput {...field('max_cpu')} label="Highest CPU" hint="From 0 to 1" />
        <AmountInput {...field('max_memory')} label="Highest memory" hint="From 0 to 1" />
        <AmountInput {...field('min')} label="Lowest limit" placeholder="1" />
      </div>
      <OwnError at={at} />
    </Section>
  );
}

const modes = [
  { value: 'enforce', label: 'Enforce' },
  { value: 'shadow', label: 'Shadow' },
];

const syncs = [
  { value: 'exact', label: 'Exact' },
  { value: 'leased', label: 'Leased' },
];

function Behaviour(bound: Bound<Rule>) {
  const rule = bound.value;
  const field = fieldsOf(bound);
  const summary = [
    rule.mode === 'shadow' ? 'Shadow' : 'Enforced',
    rule.unit && `charges ${rule.unit}`,
    rule.sync === 'leased' && 'leased',
    rule.message && 'with a message',
  ];
  return (
    <Section
      title="Behaviour"
      summary={summary.filter(Boolean).join(', ')}
      holds={(['mode', 'sync', 'unit', 'message'] as const).map((name) => field(name).at)}
    >
      <div class="form-grid">
        <ChoiceInput
          {...field('mode')}
          label="Mode"
          options={modes}
          fallback="enforce"
          hint="A shadow rule reports, but never rejects."
        />
        {shows(rule, 'unit') && (
          <TextInput
            {...field('unit')}
            label="Unit"
            placeholder="The check’s cost"
            hint="Charge units of this name, such as tokens."
          />
        )}
        {shows(rule, 'sync') && (
          <ChoiceInput
            {...field('sync')}
            label="Sync"
            options={syncs}
            fallback="exact"
            hint="Leased spares Redis on a hot counter: nodes take slices of it."
          />
        )}
      </div>
      <TextInput
        {...field('message')}
        label="Rejection message"
        hint="Returned to the caller when this rule rejects."
      />
    </Section>
  );
}
