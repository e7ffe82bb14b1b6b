import { useState } from 'preact/hooks';
import type { Schemas } from '../api';
import { formatNumber } from '../lib/format';
import { Badge, Notice, Select } from '../ui';
import type { Draft } from './model/draft';
import { explanation, runsOf, runText, verdictOf } from './model/outcome';

export interface Outcome {
  draft: Draft;
  decisions: Schemas['Decision'][];
}

/** Explains the first rejection, or the last check if all passed, until another is chosen. */
export function Explained({ outcome: { draft, decisions }, outdated }: { outcome: Outcome; outdated: boolean }) {
  const rejected = decisions.filter(({ allowed }) => !allowed);
  const [chosen, setChosen] = useState<number>();
  const decision = chosen === undefined ? (rejected[0] ?? decisions.at(-1)) : decisions[chosen];
  if (!decision) return null;
  const several = decisions.length > 1;
  const subject = several ? `Check ${formatNumber(decisions.indexOf(decision) + 1)}` : 'The check';
  return (
    <div class="plan-outcome stack">
      {outdated && <p class="muted small">The draft has changed since. Send the check again.</p>}
      {several && (
        <div class="stack tight">
          <strong>
            {formatNumber(decisions.length - rejected.length)} allowed, {formatNumber(rejected.length)} rejected
          </strong>
          <Strip decisions={decisions} />
          <RunPicker decisions={decisions} index={decisions.indexOf(decision)} onChange={setChosen} />
        </div>
      )}
      <Notice tone={decision.allowed ? 'success' : 'danger'}>
        <strong>
          {subject} is {decision.allowed ? 'allowed' : 'rejected'}.
        </strong>{' '}
        {explanation(decision)}
        {decision.overage && ' It draws on overage.'}
        {decision.message && (
          <>
            {' '}
            The caller is told: <q>{decision.message}</q>
          </>
        )}
      </Notice>
      <ul class="plan-verdicts" aria-label="What each rule did">
        {draft.rules.map((rule) => {
          const { label, tone, note } = verdictOf(rule, decision);
          return (
            <li key={rule.name}>
              <span class="grow">
                {rule.name} <span class="field-hint">{note}</span>
              </span>
              <Badge tone={tone}>{label}</Badge>
            </li>
          );
        })}
      </ul>
      <details class="small">
        <summary>The answer as JSON</summary>
        <pre>{JSON.stringify(decision, null, 2)}</pre>
      </details>
    </div>
  );
}

const mostRuns = 100;

interface RunPickerProps extends Pick<Outcome, 'decisions'> {
  index: number;
  onChange: (index: number) => void;
}

function RunPicker({ decisions, index, onChange }: RunPickerProps) {
  const runs = runsOf(decisions);
  if (runs.length < 2) return null;
  const offered = runs.filter(({ first }, at) => at < mostRuns || at === runs.length - 1 || first === index);
  const options = offered.map((run) => ({ value: `${run.first}`, label: runText(run) }));
  return (
    <Select
      label="Explain"
      hideLabel
      options={options}
      value={`${index}`}
      onChange={(first) => onChange(Number(first))}
    />
  );
}

const mostCells = 60;

/** The decisions in their order, thinned out evenly if there are many. */
function Strip({ decisions }: Pick<Outcome, 'decisions'>) {
  const length = Math.min(decisions.length, mostCells);
  return (
    <div class="plan-strip" aria-hidden="true">
      {Array.from({ length }, (_, cell) => (
        <span key={cell} class={decisions[Math.floor((cell * decisions.length) / length)]?.allowed ? '' : 'rejected'} />
      ))}
    </div>
  );
}
