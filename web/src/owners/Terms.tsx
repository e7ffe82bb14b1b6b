import { useState } from 'preact/hooks';
import { api, call, type Query, type Schemas } from '../api';
import { formatNumber } from '../lib/format';
import { useSession } from '../lib/session';
import { overageText } from '../plans/model/sentences';
import { PlanLink } from '../shared/links';
import { metaFact } from '../shared/Meta';
import { Badge, Button, Card, Confirm, Facts, Loaded, Time, toast } from '../ui';
import { TermsDialog } from './TermsDialog';

function amountsText({ limit, burst, overage }: Schemas['Allowance']): string {
  return [
    limit === undefined ? 'the plan’s limit' : formatNumber(limit),
    burst !== undefined && `bursts of ${formatNumber(burst)}`,
    overage !== undefined && overageText(overage),
  ]
    .filter(Boolean)
    .join(', ');
}

function Deal({ rule, expires_at, ...amounts }: Schemas['Allowance'] & { rule: string }) {
  const ended = expires_at !== undefined && Date.parse(expires_at) <= Date.now();
  return (
    <div>
      {rule}: <strong>{amountsText(amounts)}</strong> {ended && <Badge tone="warning">Expired</Badge>}
      {expires_at && (
        <div class="muted small">
          {ended ? 'Ended' : 'Ends'} <Time at={expires_at} />
        </div>
      )}
    </div>
  );
}

function TermsFacts({ plan, anchor_day, limits = {}, meta }: Schemas['Owner']) {
  const deals = Object.entries(limits).map(([rule, allowance]) => <Deal key={rule} rule={rule} {...allowance} />);
  return (
    <Facts
      facts={{
        Plan: plan ? <PlanLink plan={plan} /> : 'Each key’s own',
        'Billing day': anchor_day ? `Day ${anchor_day} of the month` : 'As in the plan',
        'Own limits': deals.length > 0 ? deals : 'None',
        Metadata: metaFact(meta),
      }}
    />
  );
}

interface TermsProps {
  owner: string;
  /** Null for an owner without terms. */
  query: Query<Schemas['Owner'] | null>;
  /** The plans of the owner's keys. */
  plans: string[];
  onChange: () => void;
}

export function Terms({ owner, query, plans, onChange }: TermsProps) {
  const { canEdit } = useSession();
  const [open, setOpen] = useState<'edit' | 'remove'>();
  const close = () => setOpen(undefined);
  const remove = async () => {
    await call(api.DELETE('/v1/owners/{owner}', { params: { path: { owner } } }));
    toast('Terms removed');
    onChange();
  };
  const actions = (
    <>
      {query.data && (
        <Button small variant="ghost" onClick={() => setOpen('remove')}>
          Remove terms
        </Button>
      )}
      <Button small icon="edit" onClick={() => setOpen('edit')}>
        Edit terms
      </Button>
    </>
  );
  return (
    <Card
      title="Terms"
      description="What you agreed with this customer."
      actions={canEdit && query.data !== undefined && actions}
    >
      <Loaded query={query}>{(terms) => <TermsFacts {...terms} />}</Loaded>
      {open === 'edit' && (
        <TermsDialog owner={owner} terms={query.data ?? {}} plans={plans} onChange={onChange} onClose={close} />
      )}
      {open === 'remove' && (
        <Confirm title="Remove terms" confirm="Remove terms" action={remove} onClose={close}>
          <p>
            The plan’s limits and billing day apply to <strong>{owner}</strong> again. Their keys, usage and credit
            stay.
            {query.data?.meta !== undefined && ' Their metadata is deleted.'}
            {query.data?.suspended && ' They are no longer suspended.'}
          </p>
        </Confirm>
      )}
    </Card>
  );
}
