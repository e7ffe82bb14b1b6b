import { useState } from 'preact/hooks';
import { toApiError, useMutation } from '../api';
import { Button, Card, Form, TextField, TimeField } from '../ui';
import { Explained, type Outcome } from './Explained';
import { dependsOnTime } from './model/schedule';
import { creditPointer, creditRules, type Credits, grantsOf, hasAlgorithm, timeline, type Trial } from './model/trial';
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
  at: '',
  failures: '',
  latency_ms: '',
  visitors: '',
  leaver: '',
};

// The checks of the timeline share what was typed, so a fault in it shows in the first.
const pointerOf = (field: string) => `/checks/0/${field}`;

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
      setOutcome({ draft, decisions: (await simulate(draft, timeline(trial, draft, Date.now()), grants)).decisions });
    } catch (cause) {
      const flaw = flawInPlan(toApiError(cause));
      if (!flaw) throw cause;
      editor.setFlaw(flaw);
    }
  });
  const field = (name: keyof Trial, label: string, placeholder?: string, hint?: string) => (
    <TextField
      label={label}
      placeholder={placeholder}
      hint={hint}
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
          {hasAlgorithm(editor.draft.rules, 'breaker') && (
            <div class="plan-trial">
              {field('failures', 'Failing checks', '0', 'From the first on')}
              {field('latency_ms', 'Latency (ms)', '0', 'Of every call')}
            </div>
          )}
          {hasAlgorithm(editor.draft.rules, 'waiting_room') && (
            <div class="plan-trial">
              {field('visitors', 'Visitors', '1', 'They take turns')}
              {field('leaver', 'Leave after check', 'Nobody leaves', 'Its visitor leaves')}
            </div>
          )}
          {dependsOnTime(editor.draft) && (
            <TimeField
              label="Sent at"
              hint="In your time zone. Empty is now."
              value={trial.at || undefined}
              error={send.errorAt(pointerOf('at'))}
              onChange={(at = '') => setTrial({ ...trial, at })}
            />
          )}
          <Button type="submit" icon="play" pending={send.pending}>
            Send check
          </Button>
        </Form>
        {outcome && <Explained key={outcome.decisions} outcome={outcome} outdated={outcome.draft !== editor.draft} />}
      </Card>
    </aside>
  );
}
