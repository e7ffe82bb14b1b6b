import { useState } from 'preact/hooks';
import {
  api,
  call,
  type Condition,
  current,
  type Mutation,
  saveChanges,
  type Schemas,
  useMutation,
  useQuery,
} from '../api';
import { metaOf, metaText } from '../lib/meta';
import { invalid, wholeNumber } from '../lib/typed';
import { uses } from '../plans/model/algorithms';
import { spansOwners } from '../plans/model/draft';
import { ruleSentence } from '../plans/model/sentences';
import { MetaField } from '../shared/Meta';
import { PlanSelect } from '../shared/PlanSelect';
import { afterWarnings, Checkbox, FormDialog, Loaded, Select, TextField, TimeField, toast } from '../ui';
import { loadTerms } from './directory';
import { rulesOf } from './rules';
import './owners.css';

type Allowance = Schemas['Allowance'];
type Rule = Schemas['Rule'];

const days = [
  { value: '', label: 'As in the plan' },
  ...Array.from({ length: 31 }, (_, index) => ({ value: `${index + 1}`, label: `Day ${index + 1}` })),
];

function dealOf(allowance?: Allowance) {
  return {
    limit: `${allowance?.limit ?? ''}`,
    burst: `${allowance?.burst ?? ''}`,
    overage: `${allowance?.overage ?? ''}`,
    expires_at: allowance?.expires_at,
  };
}

type Deal = ReturnType<typeof dealOf>;

function allowanceOf(rule: string, deal: Deal): Allowance | undefined {
  const limit = wholeNumber(deal.limit, `/limits/${rule}/limit`);
  const burst = wholeNumber(deal.burst, `/limits/${rule}/burst`);
  const overage = wholeNumber(deal.overage, `/limits/${rule}/overage`);
  if (limit !== undefined || (overage !== undefined && burst === undefined)) {
    return { limit, burst, overage, expires_at: deal.expires_at };
  }
  if (burst === undefined && !deal.expires_at) return undefined;
  throw invalid(`/limits/${rule}/limit`, 'Enter a limit, or empty this rule’s other fields too.');
}

function withDeals(saved: Record<string, Allowance> | undefined, edited: Map<string, Deal>) {
  const limits = new Map(Object.entries(saved ?? {}));
  for (const [rule, deal] of edited) {
    const allowance = allowanceOf(rule, deal);
    if (allowance) limits.set(rule, allowance);
    else limits.delete(rule);
  }
  return Object.fromEntries(limits);
}

interface DealFieldsProps {
  name: string;
  /** Missing if the deal names a rule that the owner's plans lack. */
  rule?: Rule;
  deal: Deal;
  save: Mutation;
  onChange: (deal: Deal) => void;
}

function ruleNote(rule: Rule | undefined): string {
  if (!rule) return 'Not a rule of this owner’s plan';
  return spansOwners(rule) ? 'No effect: all owners share this rule' : `In the plan: ${ruleSentence(rule)}`;
}

function DealFields({ name, rule, deal, save, onChange }: DealFieldsProps) {
  const bind = (field: 'limit' | 'burst' | 'overage') => ({
    value: deal[field],
    onChange: (value: string) => onChange({ ...deal, [field]: value }),
    error: save.errorAt(`/limits/${name}/${field}`),
  });
  const offers = (field: 'burst' | 'overage') => !rule || uses(rule, field) || deal[field] !== '';
  return (
    <fieldset>
      <legend>
        {name} <span class="muted small">· {ruleNote(rule)}</span>
      </legend>
      <div class="deal-fields">
        <TextField label="Limit" inputMode="numeric" {...bind('limit')} />
        {offers('burst') && <TextField label="Burst" inputMode="numeric" {...bind('burst')} />}
        {offers('overage') && <TextField label="Overage" inputMode="numeric" {...bind('overage')} />}
        <TimeField
          label="Until"
          value={deal.expires_at}
          onChange={(expires_at) => onChange({ ...deal, expires_at })}
          error={save.errorAt(`/limits/${name}/expires_at`)}
        />
      </div>
    </fieldset>
  );
}

const bodyOf = ({ plan, anchor_day, limits = {}, suspended = false, meta }: Schemas['Owner']) => ({
  plan,
  anchor_day,
  limits,
  suspended,
  meta,
});
type Body = ReturnType<typeof bodyOf>;

function saveTerms(owner: string, opened: Body, edited: Body) {
  const path = { owner };
  return saveChanges({
    opened,
    edited,
    read: async (): Promise<[Body, Condition]> =>
      (await loadTerms(owner))
        ? current(api.GET('/v1/owners/{owner}', { params: { path } }), bodyOf)
        : [bodyOf({}), { 'If-None-Match': '*' }],
    write: (patch, header) =>
      afterWarnings((query) =>
        call(
          api.PATCH('/v1/owners/{owner}', { params: { path, header, query }, body: patch as Record<string, never> }),
        ),
      ),
  });
}

interface TermsDialogProps {
  owner: string;
  terms: Schemas['Owner'];
  plans: string[];
  onChange: () => void;
  onClose: () => void;
}

export function TermsDialog({ owner, terms: stored, plans, onChange, onClose }: TermsDialogProps) {
  const [terms] = useState(bodyOf(stored));
  const [plan, setPlan] = useState(terms.plan ?? '');
  const [day, setDay] = useState(`${terms.anchor_day ?? ''}`);
  const [suspended, setSuspended] = useState(terms.suspended);
  const [meta, setMeta] = useState(metaText(terms.meta));
  const [edited, setEdited] = useState(new Map<string, Deal>());
  const rules = useQuery(() => rulesOf(plan ? [plan] : plans), [plan, plans], { keepPrevious: true });
  const save = useMutation(async () => {
    const body = {
      plan: plan || undefined,
      anchor_day: Number(day) || undefined,
      limits: withDeals(terms.limits, edited),
      suspended,
      meta: meta === metaText(terms.meta) ? terms.meta : metaOf(meta),
    };
    await saveTerms(owner, terms, body);
    toast('Terms saved');
    onChange();
    onClose();
  });
  const offered = [...(rules.data?.values() ?? [])].filter((rule) => !spansOwners(rule)).map((rule) => rule.name);
  const names = [...new Set([...offered, ...Object.keys(terms.limits), ...edited.keys()])];
  const fields = names.flatMap((name) => Object.keys(dealOf()).map((field) => `/limits/${name}/${field}`));

  return (
    <FormDialog
      wide
      title="Edit terms"
      submit="Save terms"
      mutation={save}
      fields={[...fields, '/meta']}
      onClose={onClose}
    >
      <div class="form-grid">
        <PlanSelect
          none="Each key’s own"
          hint="Choosing another moves all this owner’s keys to it."
          value={plan}
          onChange={setPlan}
        />
        <Select
          label="Billing day"
          hint="Monthly quotas follow it from their next cycle."
          options={days}
          value={day}
          onChange={setDay}
        />
      </div>
      <div>
        <h3>Own limits</h3>
        <p class="muted small">
          {names.length > 0
            ? 'Leave a field empty to keep what the plan says.'
            : 'Choose a plan with rules for each owner to set limits for them.'}
        </p>
      </div>
      <Loaded query={rules}>
        {(known) =>
          names.map((name) => (
            <DealFields
              key={name}
              name={name}
              rule={known.get(name)}
              deal={edited.get(name) ?? dealOf(terms.limits[name])}
              save={save}
              onChange={(deal) => setEdited(new Map(edited).set(name, deal))}
            />
          ))
        }
      </Loaded>
      <MetaField note="A field set to null is removed." value={meta} onChange={setMeta} error={save.errorAt('/meta')} />
      <Checkbox
        label="Suspended"
        hint="Checks with all this owner’s keys are refused until you lift it. Nothing is lost."
        checked={suspended}
        onChange={setSuspended}
      />
    </FormDialog>
  );
}
