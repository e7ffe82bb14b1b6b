import { useState } from 'preact/hooks';
import { useMutation, useQuery } from '../api';
import { formatDateTime, plural } from '../lib/format';
import { useSession } from '../lib/session';
import { KeyLink, PlanLink } from '../shared/links';
import { NewButton } from '../shared/NewButton';
import { Badge, Button, Card, Empty, LinkButton, Loaded, Notice, type Tone } from '../ui';
import { Header } from './Header';
import { type Alert, allAlerts, allChannels, type Channel, channelsOf, patchAlert, percentOf } from './lists';
import { quotaCondition } from './quota';
import { DeleteDialog, MuteDialog } from './RuleActions';
import { RuleDialog } from './RuleDialog';
import { Unheard } from './Unheard';

type Action = 'edit' | 'mute' | 'delete';

const states: Record<Alert['state'], [Tone, string]> = {
  ok: ['success', 'OK'],
  pending: ['warning', 'Pending'],
  firing: ['danger', 'Firing'],
  muted: ['neutral', 'Muted'],
};

function Condition({
  type,
  on,
  below,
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
      {type === 'quota' && quotaCondition({ on, below, threshold })}
      {type === 'breaker' && 'A circuit breaker opens'}
      {type === 'reject_rate' && `Over ${share} rejected in ${window}, of at least ${plural(min_checks, 'check')}`}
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

function NoChannels() {
  const { canEdit } = useSession();
  const action = canEdit && (
    <LinkButton small href="/alerts/channels">
      Add a channel
    </LinkButton>
  );
  return (
    <Notice tone="warning" action={action}>
      <strong>No channel.</strong> Alerts record incidents but tell nobody.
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
      {notified.length === 0 && channels.length > 0 && <Unheard alert={alert} onChange={onChange} />}
    </li>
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
      <Header tab="/alerts" actions={<NewButton noun="alert" onClick={create} />} />
      {query.data?.[1].length === 0 && <NoChannels />}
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
                An alert watches the share of rejected checks, how much of a quota is used, credit, overage, or circuit
                breakers.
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
