import type { ComponentChildren } from 'preact';
import { formatPercent, plural, shareOf } from '../../lib/format';
import { same } from '../../lib/values';
import { Badge, Icon, Notice } from '../../ui';
import { algorithmOf, restartsCounters } from '../model/algorithms';
import { type Rule, spansOwners } from '../model/draft';
import { neededText, ruleSentence, scopeSentence } from '../model/sentences';
import { Traffic, type TrafficQuery } from '../Traffic';
import type { Bound } from './inputs';
import { RuleFields } from './RuleFields';

interface RuleRowProps extends Bound<Rule> {
  /** The rule of this name in the saved plan. */
  saved: Rule | undefined;
  traffic: TrafficQuery;
  open: boolean;
  onToggle: () => void;
  actions: ComponentChildren;
}

export function RuleRow({ saved, traffic, open, onToggle, actions, ...bound }: RuleRowProps) {
  const rule = bound.value;
  const name = rule.name ?? 'Unnamed';
  const { skipped = 0, checks = 0 } = traffic.data?.get(name) ?? {};
  return (
    <div class="plan-rule" role="group" aria-label={`Rule ${name}`}>
      <button type="button" class="plan-toggle" aria-expanded={open} onClick={onToggle}>
        <Icon name={open ? 'down' : 'right'} />
        <span class="grow">
          <span class="row">
            <strong>{name}</strong>
            <Badges rule={rule} saved={saved} />
          </span>
          <span class="plan-sentence">{ruleSentence(rule)}</span>
          <span class="muted small truncate">
            {algorithmOf(rule).title} · {scopeSentence(rule)}
          </span>
        </span>
        {saved && <Traffic traffic={traffic} name={name} />}
      </button>
      {saved && skipped > 0 && (
        <Notice tone="warning">
          <span class="small">
            Skipped for {plural(skipped, 'check')} ({formatPercent(shareOf(skipped, skipped + checks))}) with no{' '}
            {neededText(saved)}. This rule does not limit them.
          </span>
        </Notice>
      )}
      {open && (
        <div class="plan-rule-body stack">
          <RuleFields {...bound} />
          {saved && restartsCounters(saved, rule) && (
            <Notice>
              Saving this change starts the rule’s counters from zero
              {spansOwners(rule) && ', unless another plan already shares them'}.
            </Notice>
          )}
          <div class="row">{actions}</div>
        </div>
      )}
    </div>
  );
}

function Badges({ rule, saved }: { rule: Rule; saved: Rule | undefined }) {
  return (
    <>
      {!same(rule, saved) && <Badge tone="accent">{saved ? 'Edited' : 'New'}</Badge>}
      {rule.mode === 'shadow' && <Badge tone="warning">Shadow</Badge>}
      {rule.adaptive && <Badge>Adaptive</Badge>}
      {rule.sync === 'leased' && <Badge>Leased</Badge>}
      {rule.overrides?.[0] && <Badge>{plural(rule.overrides.length, 'override')}</Badge>}
    </>
  );
}
