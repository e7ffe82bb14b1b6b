import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Schemas } from '../api';
import { useSession } from '../lib/session';
import { useUrlState } from '../lib/url';
import { Empty, Icon, LinkButton, PageHeader } from '../ui';
import { CheckStep } from './CheckStep';
import { KeyStep } from './KeyStep';
import { PlanStep } from './PlanStep';
import './start.css';

/** The first run: a plan, a key and a check. */
export default function Start() {
  return (
    <>
      <PageHeader
        title="Get started"
        description="Three steps to a working rate limit. You can change everything later."
      />
      {useSession().canEdit ? (
        <Steps />
      ) : (
        <Empty
          icon="info"
          title="You cannot make plans or keys in this team"
          action={<LinkButton href="/">Go to the overview</LinkButton>}
        />
      )}
    </>
  );
}

function Steps() {
  const [{ plan }, update] = useUrlState({ plan: '' });
  const [key, setKey] = useState<Schemas['IssuedKey']>();
  return (
    <ol class="steps">
      <Step number={1} title="Choose a plan" note="A plan is a set of limits." outcome={plan}>
        <PlanStep onDone={(name) => update({ plan: name })} />
      </Step>
      <Step number={2} title="Create an API key" note="Your service sends it with every check." outcome={key?.name}>
        {plan && <KeyStep plan={plan} onDone={setKey} />}
      </Step>
      <Step number={3} title="Send a check" note="Ask Headgate whether a request may pass.">
        {key && <CheckStep issued={key} />}
      </Step>
    </ol>
  );
}

interface StepProps {
  number: number;
  title: string;
  note: string;
  /** The name of what a finished step has made. */
  outcome?: string;
  children: ComponentChildren;
}

function Step({ number, title, note, outcome, children }: StepProps) {
  const current = !outcome && Boolean(children);
  return (
    <li class={outcome ? 'card step done' : 'card step'} aria-current={current ? 'step' : undefined}>
      <span class="step-number">{outcome ? <Icon name="check" /> : number}</span>
      <div>
        <h2>{title}</h2>
        <p class="muted small">{outcome ? `“${outcome}” is ready.` : note}</p>
      </div>
      {current && <div class="step-body stack">{children}</div>}
    </li>
  );
}
