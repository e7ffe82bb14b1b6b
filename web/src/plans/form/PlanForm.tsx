import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { useQuery } from '../../api';
import { plural } from '../../lib/format';
import { useSession } from '../../lib/session';
import { Card, Checkbox, Empty } from '../../ui';
import {
  type Draft,
  freeName,
  type Match,
  maxRules,
  moved,
  newRule,
  replaced,
  type Rule,
  without,
} from '../model/draft';
import { type Flaw, flawedIndex } from '../model/pointer';
import { matchText } from '../model/sentences';
import { loadTraffic } from '../requests';
import type { Editor } from '../useEditor';
import { type Bound, ChoiceInput, EditButton, fieldsOf, FlawContext, OwnError, Section } from './inputs';
import { MatchList, MoveButtons } from './ItemList';
import { RuleRow } from './RuleRow';

export function PlanForm({ editor }: { editor: Editor }) {
  const form = useFocusOnFlaw(editor.flaw);
  return (
    <FlawContext.Provider value={editor.flaw}>
      <div class="stack" ref={form}>
        <Rules editor={editor} />
        <WholePlan at="" value={editor.draft} onChange={editor.edit} />
      </div>
    </FlawContext.Provider>
  );
}

/** Focuses the field at fault, once the rule, section and item around it have opened. */
function useFocusOnFlaw(flaw: Flaw | undefined) {
  const form = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const root = form.current;
    if (!flaw || !root) return;
    const focus = () => {
      const field = root.querySelector<HTMLElement>('[aria-invalid="true"], [data-flawed]');
      if (!field) return;
      opening.disconnect();
      field.focus();
      field.scrollIntoView({ block: 'center' });
    };
    const opening = new MutationObserver(focus);
    opening.observe(root, { childList: true, subtree: true });
    focus();
    return () => opening.disconnect();
  }, [flaw]);
  return form;
}

function Rules({ editor }: { editor: Editor }) {
  const { name, base, draft } = editor;
  const { rules } = draft;
  const traffic = useQuery(() => loadTraffic('rule', name), [name], { poll: 5000 });
  const [open, setOpen] = useState(rules.length === 1 ? 0 : undefined);
  const flaw = useContext(FlawContext);
  useEffect(() => setOpen((index) => flawedIndex(flaw, '/rules') ?? index), [flaw]);

  const change = (next: Rule[], opened?: number) => {
    editor.edit({ ...draft, rules: next });
    setOpen(opened);
  };
  const append = (rule: Rule) => change([...rules, rule], rules.length);
  const full = rules.length >= maxRules;
  const add = (
    <EditButton icon="plus" disabled={full} onClick={() => append(newRule(rules))}>
      Add rule
    </EditButton>
  );
  const actionsOf = (rule: Rule, index: number) => (
    <>
      <MoveButtons index={index} count={rules.length} onMove={(from, to) => change(moved(rules, from, to), to)} />
      <span class="grow" />
      <EditButton
        variant="ghost"
        icon="copy"
        disabled={full}
        onClick={() => append({ ...rule, name: freeName(rule.name ?? 'copy', rules) })}
      >
        Duplicate
      </EditButton>
      <EditButton variant="ghost" icon="trash" onClick={() => change(without(rules, index))}>
        Remove rule
      </EditButton>
    </>
  );

  return (
    <Card
      flush
      title="Rules"
      description="A check must pass every rule that applies to it. Traffic is for the last hour."
      actions={rules.length > 0 && add}
    >
      {rules.length === 0 && (
        <Empty icon="plans" title="No rules yet" action={add}>
          Until there is one, this plan limits nothing.
        </Empty>
      )}
      {rules.map((rule, index) => (
        <RuleRow
          key={index}
          at={`/rules/${index}`}
          value={rule}
          onChange={(next) => change(replaced(rules, index, next), index)}
          saved={base.draft.rules.find((other) => other.name === rule.name)}
          traffic={traffic}
          open={index === open}
          onToggle={() => setOpen(index === open ? undefined : index)}
          actions={actionsOf(rule, index)}
        />
      ))}
    </Card>
  );
}

const failureModes = [
  { value: 'local', label: 'Each node enforces its share' },
  { value: 'allow', label: 'Allow every check' },
  { value: 'deny', label: 'Reject every check' },
];

function listSummary(matches: Match[] = []): string {
  return matches.length > 2
    ? plural(matches.length, 'item')
    : matches.map((match) => matchText(match)).join(' · ') || 'Empty';
}

function Handoff({ at, value = false, onChange }: Bound<boolean | undefined>) {
  return (
    <Section title="Hand-off" summary={value ? 'An allowed check waits for Kafka' : 'Off'} holds={[at]}>
      <Checkbox
        label="Answer only once Kafka has the record"
        hint="If the brokers do not confirm it in time, the check gets a 503 and is not charged. The server needs Kafka for this."
        disabled={!useSession().canEdit}
        checked={value}
        onChange={(on) => onChange(on || undefined)}
      />
      <OwnError at={at} />
    </Section>
  );
}

function WholePlan(bound: Bound<Draft>) {
  const field = fieldsOf(bound);
  const [allow, deny, failure] = [field('allow'), field('deny'), field('on_store_failure')];
  const failureMode = failureModes.find(({ value }) => value === (failure.value ?? 'local'));
  return (
    <Card title="For the whole plan">
      <div>
        <Section title="Allow list" summary={listSummary(allow.value)} holds={[allow.at]}>
          <p class="muted small">A check that fits any item passes, and no rule sees or charges it.</p>
          <MatchList {...allow} noun="allowed caller" />
        </Section>
        <Section title="Deny list" summary={listSummary(deny.value)} holds={[deny.at]}>
          <p class="muted small">A check that fits any item gets a 403, even if it is on the allow list.</p>
          <MatchList {...deny} noun="denied caller" />
        </Section>
        <Section title="If Redis is down" summary={failureMode?.label ?? ''} holds={[failure.at]}>
          <ChoiceInput
            {...failure}
            label="While the counter store does not answer"
            options={failureModes}
            fallback="local"
          />
        </Section>
        <Handoff {...field('handoff')} />
      </div>
    </Card>
  );
}
