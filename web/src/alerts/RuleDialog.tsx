import { useState } from 'preact/hooks';
import { api, call, current, saveChanges, type Schemas, useMutation, useQuery } from '../api';
import { toggled } from '../lib/values';
import { idInPlaceOfSecret } from '../shared/links';
import { PlanSelect } from '../shared/PlanSelect';
import { Checkbox, type FieldError, FormDialog, Notice, SearchField, Segmented, Select, TextField, toast } from '../ui';
import { bodyOf, defaultThresholds, type Draft, draftOf } from './draft';
import { type Alert, type Channel, choices, patchAlert } from './lists';

const types = [
  { value: 'reject_rate', label: 'Reject rate' },
  { value: 'quota', label: 'Quota use' },
  { value: 'breaker', label: 'Breakers' },
] as const;

const measures = [
  { value: 'usage', label: 'A quota is nearly used' },
  { value: 'balance', label: 'An owner’s credit runs low' },
  { value: 'overage', label: 'A quota goes into overage' },
] as const;

const pointers = [
  'name',
  'below',
  'threshold',
  'window',
  'min_checks',
  'hold',
  'remind_every',
  'plan',
  'rule',
  'key',
].map((field) => `/${field}`);

/** Keys can be too many for one list, so a search narrows it. */
function KeySelect({ value, onChange, error }: { value: string; onChange: (id: string) => void; error?: FieldError }) {
  const [search, setSearch] = useState('');
  const load = async () => {
    const page = await call(
      api.GET('/v1/keys', {
        params: { query: { search: (await idInPlaceOfSecret(search.trim())) || undefined, limit: 50 } },
      }),
    );
    if (!value || page.items.some(({ id }) => id === value)) return page;
    return {
      ...page,
      items: [await call(api.GET('/v1/keys/{id}', { params: { path: { id: value } } })), ...page.items],
    };
  };
  const keys = useQuery(load, [search], { keepPrevious: true });
  return (
    <div class="stack tight">
      <Select
        label="Key"
        options={choices('All keys', keys.data?.items)}
        value={value}
        onChange={onChange}
        error={error ?? keys.error?.message}
      />
      {(search || keys.data?.next_cursor) && (
        <SearchField label="Find another key" value={search} onChange={setSearch} />
      )}
    </div>
  );
}

function ChannelPicker({
  channels,
  chosen,
  onChange,
}: {
  channels: Channel[];
  chosen: string[] | null;
  onChange: (chosen: string[] | null) => void;
}) {
  const existing = channels.map(({ id }) => id).filter((id) => chosen?.includes(id) ?? true);
  return (
    <fieldset class="stack tight">
      <legend>Notify</legend>
      <Checkbox
        label="All channels, future ones too"
        checked={chosen === null}
        onChange={(all) => onChange(all ? null : existing)}
      />
      {channels.map(({ id, name }) => (
        <Checkbox
          key={id}
          label={name}
          disabled={chosen === null}
          checked={existing.includes(id)}
          onChange={(on) => onChange(toggled(existing, id, on))}
        />
      ))}
      {existing.length === 0 && <Notice tone="warning">Until it has a channel, this alert tells nobody.</Notice>}
    </fieldset>
  );
}

function saveAlert(opened: Alert, edited: Schemas['AlertFields']) {
  const { id } = opened;
  return saveChanges({
    opened: bodyOf(draftOf(opened)),
    edited,
    read: () => current(api.GET('/v1/alerts/{id}', { params: { path: { id } } }), (alert) => bodyOf(draftOf(alert))),
    // A change of `on` clears `below` by itself, and the server refuses it beside any other measure, even as null.
    write: ({ below, ...body }, header) => patchAlert(id, { ...body, below: below ?? undefined }, header),
  });
}

interface RuleDialogProps {
  /** Missing for a new one. */
  alert?: Alert;
  channels: Channel[];
  onChange: () => void;
  onClose: () => void;
}

export function RuleDialog({ alert, channels, onChange, onClose }: RuleDialogProps) {
  const [draft, setDraft] = useState(draftOf(alert));
  const change = (changes: Partial<Draft>) => setDraft({ ...draft, ...changes });
  const save = useMutation(async () => {
    const body = bodyOf(draft);
    await (alert ? saveAlert(alert, body) : call(api.POST('/v1/alerts', { body })));
    toast('Alert saved');
    onChange();
    onClose();
  });
  const bind = (field: Exclude<keyof Draft, 'type' | 'on' | 'channels'>) => ({
    value: draft[field],
    onChange: (value: string) => change({ [field]: value }),
    error: save.errorAt(`/${field}`),
  });
  const watchesRate = draft.type === 'reject_rate';
  const watchesQuota = draft.type === 'quota';

  return (
    <FormDialog
      wide
      title={alert ? 'Edit alert' : 'New alert'}
      submit={alert ? 'Save' : 'Create alert'}
      mutation={save}
      fields={pointers}
      onClose={onClose}
    >
      <TextField label="Name" required placeholder="Too many rejections" {...bind('name')} />
      {!alert && (
        <Segmented
          label="What to watch"
          options={types}
          value={draft.type}
          onChange={(type) => change({ type, threshold: defaultThresholds[type] })}
        />
      )}
      {alert?.incident && <Notice>Changing what this alert watches closes its open incident.</Notice>}
      {draft.type === 'breaker' ? (
        <p class="muted">Fires when a circuit breaker opens, and resolves when it closes.</p>
      ) : (
        <div class="form-grid">
          {watchesQuota && (
            <Select label="Fires when" options={measures} value={draft.on} onChange={(on) => change({ on })} />
          )}
          {watchesQuota && draft.on === 'balance' && (
            <TextField
              label="Credit below"
              required
              inputMode="numeric"
              hint="An owner who has never had credit is left out."
              {...bind('below')}
            />
          )}
          {(watchesRate || draft.on === 'usage') && (
            <TextField
              label="Threshold (%)"
              required
              inputMode="decimal"
              hint={
                watchesRate ? 'Fires above this share of rejections.' : 'Fires when a calendar quota gets this full.'
              }
              {...bind('threshold')}
            />
          )}
          {watchesRate && (
            <>
              <TextField label="Window" required hint="From 10s to 24h." {...bind('window')} />
              <TextField
                label="Minimum checks"
                required
                inputMode="numeric"
                hint="A quieter window never fires."
                {...bind('min_checks')}
              />
              <TextField
                label="Hold for"
                placeholder="Fire at once"
                hint="Such as 2m, to ignore spikes."
                {...bind('hold')}
              />
              <TextField
                label="Remind every"
                placeholder="No reminders"
                hint="From 1m to 30d."
                {...bind('remind_every')}
              />
            </>
          )}
        </div>
      )}
      <div class="form-grid">
        <PlanSelect none="All plans" {...bind('plan')} />
        <TextField label="Rule" placeholder="All rules" {...bind('rule')} />
        <KeySelect {...bind('key')} />
      </div>
      <ChannelPicker channels={channels} chosen={draft.channels} onChange={(channels) => change({ channels })} />
    </FormDialog>
  );
}
