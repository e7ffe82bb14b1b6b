import { useState } from 'preact/hooks';
import { api, call, type Schemas, useMutation } from '../api';
import { asSentence, formatNumber } from '../lib/format';
import { invalid, wholeNumber } from '../lib/typed';
import { Confirm, FormDialog, Select, TextField, TimeField, toast } from '../ui';

interface Callbacks {
  onChange: () => void;
  onClose: () => void;
}

/** Browsers offer randomUUID only over HTTPS and on localhost. */
const randomKey = () => `ui-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;

function outcomeOf({ replayed, warnings }: Schemas['Grant']): string {
  const outcome = replayed ? 'This credit had already been added' : 'Credit added';
  return [outcome, ...(warnings ?? []).map(({ detail }) => asSentence(detail))].join('. ');
}

const pointers = ['/rule', '/amount', '/expires_at', '/note'];

export function AddCredit({ owner, rules, onChange, onClose }: Callbacks & { owner: string; rules: string[] }) {
  // One key for the dialog's life, so that trying again after a lost answer cannot give the credit twice.
  const [idempotency_key] = useState(randomKey);
  const [draft, setDraft] = useState({ rule: rules[0] ?? '', amount: '', note: '' });
  const [expires_at, setExpiry] = useState<string>();
  const add = useMutation(async () => {
    const amount = wholeNumber(draft.amount, '/amount');
    if (!amount) throw invalid('/amount', 'Enter an amount above 0.');
    const body = { ...draft, amount, expires_at, idempotency_key };
    toast(outcomeOf(await call(api.POST('/v1/owners/{owner}/grants', { params: { path: { owner } }, body }))));
    onChange();
    onClose();
  });
  const bind = (field: keyof typeof draft) => ({
    value: draft[field],
    onChange: (value: string) => setDraft({ ...draft, [field]: value }),
    error: add.errorAt(`/${field}`),
  });
  return (
    <FormDialog title="Add credit" submit="Add credit" mutation={add} fields={pointers} onClose={onClose}>
      <TextField
        label="Amount"
        required
        inputMode="numeric"
        hint="In the same unit as the rule’s limit."
        {...bind('amount')}
      />
      <Select label="Rule" options={rules} {...bind('rule')} />
      <TimeField
        label="Expires"
        hint="Optional. In your time zone. Credit that expires first is spent first."
        value={expires_at}
        onChange={setExpiry}
        error={add.errorAt('/expires_at')}
      />
      <TextField label="Note" hint="Optional, such as the number of an invoice." {...bind('note')} />
    </FormDialog>
  );
}

export function VoidGrant({ grant, onChange, onClose }: Callbacks & { grant: Schemas['Grant'] }) {
  const { owner, id, remaining, amount } = grant;
  const action = async () => {
    await call(api.DELETE('/v1/owners/{owner}/grants/{id}', { params: { path: { owner, id } } }));
    toast('Credit voided');
    onChange();
  };
  return (
    <Confirm title="Void credit" confirm="Void credit" action={action} onClose={onClose}>
      <p>
        What is left of this grant, <strong>{formatNumber(remaining)}</strong> of {formatNumber(amount)}, can no longer
        be spent. What was used stays used. This cannot be undone.
      </p>
    </Confirm>
  );
}
