import type { Schemas } from '../api';
import { formatNumber, formatPercent, plural } from '../lib/format';
import { useSession } from '../lib/session';
import { Badge, Button, Card } from '../ui';
import type { Draft, Rule } from './model/draft';
import { ruleSentence } from './model/sentences';
import type { Editor } from './useEditor';

const ruleNamed = (draft: Draft, name: string) => draft.rules.find((rule) => rule.name === name);

export function PreviewRules({ editor, rules }: { editor: Editor; rules: Schemas['PreviewRule'][] }) {
  const { base, draft } = editor;
  const setLimit = (name: string, limit: number) =>
    editor.edit({ ...draft, rules: draft.rules.map((rule) => (rule.name === name ? { ...rule, limit } : rule)) });
  return (
    <Card
      flush
      title="Rule by rule"
      description="A suggested limit is the observed peak in one period, plus 30% headroom."
    >
      {rules.map(({ name, current, draft: drafted, suggestion }) => (
        <div key={name} class="plan-comparison" role="group" aria-label={name}>
          <h3>{name}</h3>
          <RuleResult side="Today" rule={ruleNamed(base.draft, name)} result={current} absent="No such rule" />
          <RuleResult side="Draft" rule={ruleNamed(draft, name)} result={drafted} absent="Removed" />
          {suggestion && drafted && (
            <Suggestion
              suggestion={suggestion}
              rule={ruleNamed(draft, name)}
              onApply={(limit) => setLimit(name, limit)}
            />
          )}
        </div>
      ))}
    </Card>
  );
}

interface RuleResultProps {
  side: string;
  rule: Rule | undefined;
  result: Schemas['PreviewRuleResult'] | undefined;
  absent: string;
}

function RuleResult({ side, rule, result, absent }: RuleResultProps) {
  return (
    <div class="plan-side">
      <span class="muted small">{side}</span>
      <span>{result ? rule && ruleSentence(rule) : absent}</span>
      {result?.judged === false && (
        <span class="muted small">
          <Badge tone="warning">Not judged</Badge> {result.reason}
        </span>
      )}
      {result?.judged && (
        <span class="muted small">
          <Badge tone={result.rejected === 0 ? 'neutral' : result.shadow ? 'warning' : 'danger'}>
            {formatPercent(result.share)} {result.shadow ? 'in shadow' : 'rejected'}
          </Badge>{' '}
          {formatNumber(result.rejected)} of {plural(result.checks, 'check')}
          {result.estimated && ', with reservations as estimated'}
        </span>
      )}
    </div>
  );
}

interface SuggestionProps {
  suggestion: Schemas['PreviewSuggestion'];
  rule: Rule | undefined;
  onApply: (limit: number) => void;
}

function Suggestion({ suggestion, rule, onApply }: SuggestionProps) {
  const { canEdit } = useSession();
  const { limit, peak, subject, owner, typical_limit, typical_peak, subjects } = suggestion;
  const offer = (amount: number, why: string) => (
    <span class="plan-offer">
      {canEdit ? (
        <Button small icon={rule?.limit === amount ? 'check' : undefined} onClick={() => onApply(amount)}>
          Use {formatNumber(amount)}
        </Button>
      ) : (
        <strong>{formatNumber(amount)}</strong>
      )}
      <span class="muted small">{why}</span>
    </span>
  );
  return (
    <div class="plan-side">
      <span class="muted small">Suggested limit</span>
      {offer(limit, `Peak of ${formatNumber(peak)}, by ${subject || owner || 'all owners'}`)}
      {typical_limit < limit &&
        offer(typical_limit, `95% of ${formatNumber(subjects)} stay within ${formatNumber(typical_peak)}`)}
    </div>
  );
}
