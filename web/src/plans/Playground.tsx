import { useState } from 'preact/hooks';
import { type Schemas, toApiError, useMutation } from '../api';
import { formatNumber } from '../lib/format';
import { Badge, Button, Card, Form, Notice, TextField } from '../ui';
import type { Draft } from './model/draft';
import {
  creditPointer,
  creditRules,
  type Credits,
  explanation,
  grantsOf,
  timeline,
  type Trial,
  verdictOf,
} from './model/trial';
import { simulate } from './requests';
import { type Editor, flawInPlan } from './useEditor';

const firstTrial: Trial = {
  owner: '',
  user: '42',
  ip: '203.0.113.7',
  method: 'GET',
  endpoint: '/orders',
  attrs: '',
  units: '',
  cost: '',
  repeat: '1',
  gap: '',
};

// Every check of the timeline is the same, so only the first can be at fault.
const pointerOf = (field: string) => `/checks/0/${field}`;

interface Outcome {
  draft: Draft;
  decisions: Schemas['Decision'][];
}

export function Playground({ editor }: { editor: Editor }) {
  const [trial, setTrial] = useState(firstTrial);
  const [credits, setCredits] = useState<Credits>(new Map());
  const funded = creditRules(editor.draft.rules);
  const [outcome, setOutcome] = useState<Outcome>();
  const send = useMutation(async () => {
    const { draft, unread } = editor;
    setOutcome(undefined);
    if (unread?.error) throw new Error(`Mend line ${unread.error.line} of the plan first.`);
    try {
      const grants = grantsOf(draft.rules, credits, trial.owner);
      setOutcome({ draft, decisions: (await simulate(draft, timeline(trial, Date.now()), grants)).decisions });
    } catch (cause) {
      const flaw = flawInPlan(toApiError(cause));
      if (!flaw) throw cause;
      editor.setFlaw(flaw);
    }
  });
  const field = (name: keyof Trial, label: string, placeholder?: string) => (
    <TextField
      label={label}
      placeholder={placeholder}
      value={trial[name]}
      error={send.errorAt(pointerOf(name))}
      onChange={(value) => setTrial({ ...trial, [name]: value })}
    />
  );
  return (
    <aside aria-label="Playground">
      <Card title="Playground" description="Tries a check on your draft, from empty counters. Nothing is charged.">
        <Form mutation={send} fields={[...Object.keys(trial).map(pointerOf), '/credits']}>
          <div class="plan-trial">
            {field('user', 'User')}
            {field('ip', 'IP address')}
            {field('method', 'Method')}
            {field('endpoint', 'Endpoint')}
            {field('attrs', 'Attributes', 'tier=gold')}
            {field('units', 'Units', 'tokens=1200')}
            {field('owner', 'Owner', 'acme')}
            {funded.map((rule, index) => (
              <TextField
                key={index}
                label={`Credit for ${rule}`}
                inputMode="numeric"
                placeholder="0"
                value={credits.get(rule) ?? ''}
                error={send.errorAt(creditPointer(index))}
                onChange={(amount) => setCredits(new Map(credits).set(rule, amount))}
              />
            ))}
          </div>
          <div class="plan-trial thirds">
            {field('cost', 'Cost', '1')}
            {field('repeat', 'Repeat', '1')}
            {field('gap', 'Gap (ms)', '0')}
          </div>
          <Button type="submit" icon="play" pending={send.pending}>
            Send check
          </Button>
        </Form>
        {outcome && <Explained outcome={outcome} outdated={outcome.draft !== editor.draft} />}
      </Card>
    </aside>
  );
}

/** Explains the first rejection, or the last check if all passed. */
function Explained({ outcome: { draft, decisions }, outdated }: { outcome: Outcome; outdated: boolean }) {
  const rejected = decisions.filter(({ allowed }) => !allowed);
  const decision = rejected[0] ?? decisions.at(-1);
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
