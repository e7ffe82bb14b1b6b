import { useState } from 'preact/hooks';
import type { Schemas } from '../api';
import { formatDuration, formatNumber, plural } from '../lib/format';
import { useSession } from '../lib/session';
import { href } from '../lib/url';
import { KeyLink, OwnerLink, PlanLink } from '../shared/links';
import { Button, Card, Dialog, Facts, Loaded, Notice } from '../ui';
import { BlockDialog } from './BlockDialog';
import { Counters, hasLimit, useStanding } from './Counters';
import type { Filters } from './Filters';
import { When } from './Log';
import { OverrideDialog } from './OverrideDialog';
import { ResetDialog } from './ResetDialog';
import { Result } from './Result';
import { traitsOf } from './traits';

type Entry = Schemas['LoggedDecision'];

const pairs = (values?: Record<string, string | number>) =>
  values &&
  Object.entries(values).map(([name, value]) => (
    <div key={name} class="mono">
      {name}={value}
    </div>
  ));

function EntryFacts({ entry }: { entry: Entry }) {
  const { user, ip, method, endpoint, cost, attrs, units } = entry.check;
  return (
    <Facts
      facts={{
        Result: <Result of={entry} />,
        Time: <When {...entry} />,
        Rule: entry.rule,
        'Retry after': entry.retry_after_ms ? formatDuration(entry.retry_after_ms) : undefined,
        Wait: entry.wait_ms ? formatDuration(entry.wait_ms) : undefined,
        User: user && <code>{user}</code>,
        Address: ip && <code>{ip}</code>,
        Request: (method ?? endpoint) && (
          <code>
            {method} {endpoint}
          </code>
        ),
        Cost: formatNumber(cost),
        Units: pairs(units),
        Attributes: pairs(attrs),
        Key: <KeyLink id={entry.key} />,
        Owner: entry.owner === entry.key ? undefined : <OwnerLink owner={entry.owner} />,
        Plan: <PlanLink plan={entry.plan} />,
        'Stands for': entry.stands_for > 1 ? plural(entry.stands_for, 'check') : undefined,
      }}
    />
  );
}

function Caveats({ entry }: { entry: Entry }) {
  return (
    <>
      {entry.reason === 'denied' && (
        <Notice tone="neutral">
          The deny list refused this check, or its key does not allow its address. To lift the block, edit the plan{' '}
          <PlanLink plan={entry.plan} /> or the key <KeyLink id={entry.key} />.
        </Notice>
      )}
      {entry.reason === 'disabled' && (
        <Notice tone="neutral">
          The key <KeyLink id={entry.key} /> was disabled, or its owner <OwnerLink owner={entry.owner} /> was suspended.
          No rule was asked, and nothing was charged.
        </Notice>
      )}
      {entry.reason === 'banned' && (
        <Notice tone="neutral">
          The rule had banned this subject. While the ban lasts it is listed under{' '}
          <a href={href('/bans', { search: entry.rule })}>Bans</a>, and a reset of the rule’s counter lifts it too.
        </Notice>
      )}
      {entry.reason === 'handoff_failed' && (
        <Notice tone="warning">
          The rules allowed this check, but Kafka did not confirm its record in time. It got a 503, and its charge was
          given back.
        </Notice>
      )}
      {entry.degraded && (
        <Notice tone="warning">
          The counter store was not answering, so{' '}
          {entry.reason === 'store_unavailable'
            ? 'the plan’s outage policy refused this check'
            : 'one node decided alone'}
          .
        </Notice>
      )}
      {entry.altered && (
        <Notice tone="warning">
          The log shortened or replaced some of this check’s text, so it may not name the same subject.
        </Notice>
      )}
    </>
  );
}

interface EntryDialogProps {
  entry: Entry;
  onFilter: (filters: Partial<Filters>) => void;
  onClose: () => void;
}

export function EntryDialog({ entry, onFilter, onClose }: EntryDialogProps) {
  const { canEdit } = useSession();
  const [open, setOpen] = useState<'reset' | 'override' | 'block'>();
  const { user, ip, method, endpoint, attrs } = entry.check;
  const whose = { keyId: entry.key, check: { user, ip, method, endpoint, attrs } };
  const query = useStanding(whose);
  const standing = query.data;
  const rehomed = standing !== undefined && standing.owner !== entry.owner;
  const counted = Boolean(standing?.rules.length) && !rehomed;
  const matchable = traitsOf(entry).length > 0;
  const limited = standing?.rules.some(hasLimit);
  const callbacks = { onChange: query.refresh, onClose: () => setOpen(undefined) };
  const skipped = standing?.skipped && `Skipped for want of a value: ${standing.skipped.join(', ')}`;

  return (
    <>
      <Dialog wide title="Decision" onClose={onClose}>
        <EntryFacts entry={entry} />
        <Caveats entry={entry} />
        {rehomed && (
          <Notice tone="warning">
            The key now belongs to <OwnerLink owner={standing.owner} />, so these are not the counters behind this
            decision.
          </Notice>
        )}
        <Card flush title="Counters now" description={skipped}>
          <Loaded query={query}>{(data) => <Counters standing={data} none="No rule counts this check." />}</Loaded>
        </Card>
        <div class="dialog-actions">
          {(user ?? ip) && (
            <Button variant="ghost" icon="search" onClick={() => onFilter(user ? { user } : { ip })}>
              Only this {user ? 'user' : 'address'}
            </Button>
          )}
          {canEdit && (
            <>
              <Button disabled={!counted} onClick={() => setOpen('reset')}>
                Reset
              </Button>
              <Button disabled={!counted || !limited || !matchable} onClick={() => setOpen('override')}>
                Override
              </Button>
              <Button variant="danger" disabled={!matchable} onClick={() => setOpen('block')}>
                Block
              </Button>
            </>
          )}
        </div>
      </Dialog>
      {open === 'reset' && standing && (
        <ResetDialog of={whose} rejecting={entry.rule} rules={standing.rules} {...callbacks} />
      )}
      {open === 'override' && standing && <OverrideDialog entry={entry} standing={standing} {...callbacks} />}
      {open === 'block' && (
        <BlockDialog plan={standing?.plan ?? entry.plan} entry={entry} onClose={callbacks.onClose} />
      )}
    </>
  );
}
