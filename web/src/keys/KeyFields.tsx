import { useEffect, useState } from 'preact/hooks';
import type { Mutation } from '../api';
import { MetaField } from '../shared/Meta';
import { PlanSelect } from '../shared/PlanSelect';
import { Checkbox, TextArea, TextField, TimeField } from '../ui';
import type { Draft } from './draft';

const optionalFields = ['attrs', 'allowed_ips', 'meta', 'secret_sha256'] as const;
const textFields = ['name', 'plan', 'owner', ...optionalFields] as const;

export const keyPointers = [...textFields, 'expires_at'].map((field) => `/${field}`);

interface KeyFieldsProps {
  draft: Draft;
  setDraft: (draft: Draft) => void;
  save: Mutation;
  isNew?: boolean;
}

function binder({ draft, setDraft, save }: KeyFieldsProps) {
  return (field: (typeof textFields)[number]) => ({
    value: draft[field],
    onChange: (value: string) => setDraft({ ...draft, [field]: value }),
    error: save.errorAt(`/${field}`),
  });
}

export function KeyFields(props: KeyFieldsProps) {
  const { draft, setDraft, save } = props;
  const bind = binder(props);
  return (
    <>
      <TextField label="Name" required placeholder="production" {...bind('name')} />
      <PlanSelect
        none={draft.owner.trim() ? 'The owner’s plan' : 'Choose a plan'}
        required={!draft.owner.trim()}
        {...bind('plan')}
      />
      <TextField
        label="Owner"
        hint="Optional. One of your customers. Keys of one owner share their counters."
        {...bind('owner')}
      />
      <TimeField
        label="Expires"
        hint="Optional. In your time zone."
        value={draft.expires_at}
        onChange={(expires_at) => setDraft({ ...draft, expires_at })}
        error={save.errorAt('/expires_at')}
      />
      <Checkbox
        label="Enabled"
        hint="While this is off, its checks are refused."
        checked={draft.enabled}
        onChange={(enabled) => setDraft({ ...draft, enabled })}
      />
      <Checkbox
        label="May report load"
        hint="For adaptive rules: this key can lower the limits of its whole plan."
        checked={draft.reports_load}
        onChange={(reports_load) => setDraft({ ...draft, reports_load })}
      />
      <MoreOptions {...props} />
    </>
  );
}

/** Folded away, unless one of them is set or is at fault. */
function MoreOptions(props: KeyFieldsProps) {
  const bind = binder(props);
  const [open, setOpen] = useState(optionalFields.some((field) => props.draft[field]));
  const flawed = optionalFields.some((field) => bind(field).error);
  useEffect(() => {
    if (flawed) setOpen(true);
  }, [flawed]);
  return (
    <details class="more-options" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>More options</summary>
      <div class="stack">
        <TextArea
          label="Attributes"
          placeholder="tier=gold"
          hint="One name=value on each line. They are added to each check, and outrank the caller’s."
          {...bind('attrs')}
        />
        <TextField
          label="Allowed addresses"
          placeholder="203.0.113.7, 10.0.0.0/8"
          hint="A check from any other address, or without one, is refused. Empty allows all."
          {...bind('allowed_ips')}
        />
        <MetaField note="It outranks the owner’s." {...bind('meta')} />
        {props.isNew && (
          <TextField
            label="SHA-256 of an existing secret"
            spellcheck={false}
            hint="In hex, to take over a key that a customer already holds. Its checks must send X-Headgate-Tenant."
            {...bind('secret_sha256')}
          />
        )}
      </div>
    </details>
  );
}
