import { useState } from 'preact/hooks';
import { api, ApiError, call, useMutation, useQuery } from '../api';
import { asSentence } from '../lib/format';
import { useSession } from '../lib/session';
import { NewButton } from '../shared/NewButton';
import { Badge, Button, Card, Confirm, Empty, Loaded, Notice, toast } from '../ui';
import { addressOf, ChannelDialog } from './ChannelDialog';
import { channelTypes } from './channelTypes';
import { Header } from './Header';
import { type Alert, allAlerts, allChannels, type Channel, channelsOf } from './lists';
import { PendingRecipients } from './PendingRecipients';
import { Unheard } from './Unheard';

type Action = 'edit' | 'delete';

interface ItemProps {
  channel: Channel;
  alerts: Alert[];
  open: (action: Action) => void;
  onChange: () => void;
}

function ChannelItem({ channel, alerts, open, onChange }: ItemProps) {
  const { canEdit } = useSession();
  const [delivered, setDelivered] = useState(false);
  const test = useMutation(async () => {
    setDelivered(false);
    const result = await call(api.POST('/v1/channels/{id}/test', { params: { path: { id: channel.id } } }));
    if (!result.delivered) throw new ApiError(result.error ?? '');
    setDelivered(true);
  });
  const users = alerts.filter((alert) => channelsOf(alert, [channel]).length > 0).map(({ name }) => name);
  return (
    <li aria-label={channel.name}>
      <div class="grow">
        <div class="row">
          <h2>{channel.name}</h2>
          <Badge>{channelTypes[channel.type].label}</Badge>
          {channel.statements && <Badge tone="accent">Statements</Badge>}
          {users.length === 0 && !channel.statements && <Badge tone="warning">Unused</Badge>}
          {channel.failing && <Badge tone="danger">Failing</Badge>}
        </div>
        <p class="muted mono">{addressOf(channel)}</p>
        <p class="muted small">
          {users.length > 0 ? (
            `Used by ${users.join(', ')}`
          ) : (
            <>
              No alert sends here. Choose it under <a href="/alerts">Rules</a>.
            </>
          )}
        </p>
      </div>
      {canEdit && (
        <div class="row">
          <Button small icon="play" pending={test.pending} onClick={() => test.run()}>
            Send test
          </Button>
          <Button small icon="edit" onClick={() => open('edit')}>
            Edit
          </Button>
          <Button small variant="ghost" icon="trash" aria-label="Delete" onClick={() => open('delete')} />
        </div>
      )}
      {channel.warnings?.map(({ detail }) => (
        <Notice key={detail} tone="warning">
          {asSentence(detail)}.
        </Notice>
      ))}
      <PendingRecipients channel={channel} onChange={onChange} />
      {channel.failing && !delivered && !test.error && (
        <Notice tone="danger">
          <strong>Notices do not arrive.</strong> {channel.failing}
        </Notice>
      )}
      {delivered && <Notice tone="success">The test notice was delivered.</Notice>}
      {test.error && (
        <Notice tone="danger">
          <strong>Not delivered.</strong> {test.error.message}
        </Notice>
      )}
    </li>
  );
}

function DeleteDialog({ channel, onChange, onClose }: { channel: Channel; onChange: () => void; onClose: () => void }) {
  const remove = async () => {
    await call(api.DELETE('/v1/channels/{id}', { params: { path: { id: channel.id } } }));
    toast('Channel deleted');
    onChange();
  };
  return (
    <Confirm title="Delete channel" confirm="Delete channel" action={remove} onClose={onClose}>
      <p>
        <strong>{channel.name}</strong> gets no more notices. Its deliveries are deleted, pending ones too.
        {channel.type === 'pagerduty' && ' The incidents that it has open in PagerDuty are resolved.'}
      </p>
    </Confirm>
  );
}

export function Channels() {
  const { canEdit } = useSession();
  const query = useQuery(() => Promise.all([allChannels(), allAlerts()]), [], { poll: 3000 });
  const [open, setOpen] = useState<{ action: Action; channel?: Channel }>();
  const callbacks = { onChange: query.refresh, onClose: () => setOpen(undefined) };
  const create = () => setOpen({ action: 'edit' });
  const [known = [], all = []] = query.data ?? [];
  const unheard = all.filter((alert) => known.length > 0 && channelsOf(alert, known).length === 0);
  return (
    <>
      <Header tab="/alerts/channels" actions={<NewButton noun="channel" onClick={create} />} />
      {unheard.map((alert) => (
        <Unheard key={alert.id} alert={alert} onChange={query.refresh} />
      ))}
      <Card flush>
        <Loaded query={query}>
          {([channels, alerts]) =>
            channels.length > 0 ? (
              <ul class="alert-list" aria-label="Channels">
                {/* An edit makes a new item, without the last test's result. */}
                {channels.map((channel) => (
                  <ChannelItem
                    key={channel.etag}
                    channel={channel}
                    alerts={alerts}
                    open={(action) => setOpen({ action, channel })}
                    onChange={query.refresh}
                  />
                ))}
              </ul>
            ) : (
              <Empty
                icon="bell"
                title="No channels yet"
                action={canEdit && <Button onClick={create}>Add your first channel</Button>}
              >
                Alerts tell nobody until they have a webhook, a chat, PagerDuty or e-mail to send to.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {open?.action === 'edit' && <ChannelDialog channel={open.channel} {...callbacks} />}
      {open?.action === 'delete' && open.channel && <DeleteDialog channel={open.channel} {...callbacks} />}
    </>
  );
}
