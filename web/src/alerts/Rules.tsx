import { useState } from 'preact/hooks';
import { api, call, useMutation, useQuery } from '../api';
import { KeyLink, PlanLink } from '../keys/links';
import { hourOptions, hoursFromNow } from '../keys/typed';
import { formatDateTime, plural } from '../lib/format';
import { useSession } from '../lib/session';
import {
  Badge,
  Button,
  Card,
  Confirm,
  Empty,
  FormDialog,
  LinkButton,
  Loaded,
  Notice,
  Select,
  toast,
  type Tone,
} from '../ui';
import { Header } from './Header';
import { type Alert, allAlerts, allChannels, type Channel, channelsOf, patchAlert, percentOf } from './lists';
import { RuleDialog } from './RuleDialog';

type Action = 'edit' | 'mute' | 'delete';

interface DialogProps {
  alert: Alert;
  onChange: () => void;
  onClose: () => void;
}

const states: Record<Alert['state'], [Tone, string]> = {
  ok: ['success', 'OK'],
  pending: ['warning', 'Pending'],
  firing: ['danger', 'Firing'],
  muted: ['neutral', 'Muted'],
};

function Condition({
  type,
  threshold,
  window,
  min_checks = 0,
  hold,
  plan,
  rule,
  keyId,
}: Omit<Alert, 'key'> & { keyId?: string }) {
  const share = `${percentOf(threshold)}%`;
  return (
    <p class="muted">
      {type === 'quota'
        ? `A quota is ${share} used`
        : `Over ${share} rejected in ${window}, of at least ${plural(min_checks, 'check')}`}
      {hold && `, for ${hold} on end`}
      {plan && (
        <>
          {' '}
          · plan <PlanLink plan={plan} />
        </>
      )}
      {rule && ` · rule ${rule}`}
      {keyId && (
        <>
          {' '}
          · key <KeyLink id={keyId} />
        </>
      )}
    </p>
  );
}

function NoChannel({ anyExists, choose }: { anyExists: boolean; choose: () => void }) {
  const { canEdit } = useSession();
  const action = anyExists ? (
    <Button small onClick={choose}>
      Choose channels
    </Button>
  ) : (
    <LinkButton small href="/alerts/channels">
      Add a channel
    </LinkButton>
  );
  return (
    <Notice tone="warning" action={canEdit && action}>
      <strong>No channel.</strong> This alert records incidents but tells nobody.
    </Notice>
  );
}

function RuleItem({
  alert,
  channels,
  open,
  onChange,
}: {
  alert: Alert;
  channels: Channel[];
  open: (action: Action) => void;
  onChange: () => void;
}) {
  const { canEdit } = useSession();
  const unmute = useMutation(() => patchAlert(alert.id, { muted_until: null }).then(onChange));
  const [tone, state] = states[alert.state];
  const notified = channelsOf(alert, channels).map(({ name }) => name);
  const muted = alert.state === 'muted';
  const { key, ...condition } = alert;
  return (
    <li aria-label={alert.name}>
      <div class="grow">
        <div class="row">
          <h2>{alert.name}</h2>
          <Badge tone={tone}>{state}</Badge>
          {muted && alert.muted_until && <span class="muted small">until {formatDateTime(alert.muted_until)}</span>}
          {alert.incident && (
            <a class="small" href={`/alerts/incidents/${alert.incident}`}>
              View incident
            </a>
          )}
        </div>
        <Condition {...condition} keyId={key} />
        {notified.length > 0 && (
          <p class="muted small">
            Notifies {notified.join(', ')}
            {alert.remind_every && `, and again every ${alert.remind_every}`}
          </p>
        )}
      </div>
      {canEdit && (
        <div class="row">
          <Button small pending={unmute.pending} onClick={() => (muted ? unmute.run() : open('mute'))}>
            {muted ? 'Unmute' : 'Mute'}
          </Button>
          <Button small icon="edit" onClick={() => open('edit')}>
            Edit
          </Button>
          <Button small variant="ghost" icon="trash" aria-label="Delete" onClick={() => open('delete')} />
        </div>
      )}
      {unmute.error && <Notice tone="danger">{unmute.error.message}</Notice>}
      {notified.length === 0 && <NoChannel anyExists={channels.length > 0} choose={() => open('edit')} />}
    </li>
  );
}

function MuteDialog({ alert, onChange, onClose }: DialogProps) {
  const [hours, setHours] = useState('1');
  const mute = useMutation(() =>
    patchAlert(alert.id, { muted_until: hoursFromNow(hours) })
      .then(onChange)
      .then(onClose),
  );
  return (
    <FormDialog title="Mute alert" submit="Mute" mutation={mute} onClose={onClose}>
      <p>
        <strong>{alert.name}</strong> goes on recording incidents, but does not announce them.
      </p>
      <Select label="Mute for" options={hourOptions} value={hours} onChange={setHours} />
    </FormDialog>
  );
}

function DeleteDialog({ alert, onChange, onClose }: DialogProps) {
  const remove = async () => {
    await call(api.DELETE('/v1/alerts/{id}', { params: { path: { id: alert.id } } }));
    toast('Alert deleted');
    onChange();
  };
  return (
    <Confirm title="Delete alert" confirm="Delete alert" action={remove} onClose={onClose}>
      <p>
        <strong>{alert.name}</strong> stops watching, and its open incident is closed. Its past incidents stay.
      </p>
    </Confirm>
  );
}

export function Rules() {
  const { canEdit } = useSession();
  const query = useQuery(() => Promise.all([allAlerts(), allChannels()]), [], { poll: 3000 });
  const [open, setOpen] = useState<{ action: Action; alert?: Alert }>();
  const callbacks = { onChange: query.refresh, onClose: () => setOpen(undefined) };
  const create = () => setOpen({ action: 'edit' });
  return (
    <>
      <Header
        tab="/alerts"
        actions={
          canEdit && (
            <Button variant="primary" icon="plus" onClick={create}>
              New alert
            </Button>
          )
        }
      />
      <Card flush>
        <Loaded query={query}>
          {([alerts, channels]) =>
            alerts.length > 0 ? (
              <ul class="alert-list" aria-label="Alert rules">
                {alerts.map((alert) => (
                  <RuleItem
                    key={alert.id}
                    alert={alert}
                    channels={channels}
                    open={(action) => setOpen({ action, alert })}
                    onChange={query.refresh}
                  />
                ))}
              </ul>
            ) : (
              <Empty
                icon="bell"
                title="No alerts"
                action={canEdit && <Button onClick={create}>Create an alert</Button>}
              >
                An alert watches the share of rejected checks, or how much of a quota is used.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {open?.action === 'edit' && <RuleDialog alert={open.alert} channels={query.data?.[1] ?? []} {...callbacks} />}
      {open?.action === 'mute' && open.alert && <MuteDialog alert={open.alert} {...callbacks} />}
      {open?.action === 'delete' && open.alert && <DeleteDialog alert={open.alert} {...callbacks} />}
    </>
  );
}
