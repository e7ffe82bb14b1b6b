import type { Schemas } from '../api';
import { formatClock, formatDate, formatDateTime, formatNumber } from '../lib/format';
import { useNow } from '../lib/now';
import { OwnerLink } from '../shared/links';
import { Button, Icon, Notice, Table } from '../ui';
import { Result } from './Result';

type Entry = Schemas['LoggedDecision'];

const resultNames = { allowed: 'allowed', rejected: 'rejected', would_be_rejected: 'would-be rejected' };

export function SamplingNotice({ sampling }: { sampling: Schemas['DecisionSampling'][] }) {
  const shares = sampling
    .filter(({ logged, checks }) => logged < checks)
    .map(
      ({ result, logged, checks }) =>
        `${formatNumber(logged)} of ${formatNumber(checks)} ${resultNames[result]} checks`,
    );
  return (
    <Notice>
      <strong>This log is a sample.</strong> It has {shares.join(' and ')} from this time, so the one you look for may
      be missing. Usage figures count them all.
    </Notice>
  );
}

export function When({ at }: Entry) {
  const now = useNow();
  return (
    <time dateTime={at} title={formatDateTime(at)}>
      {formatDate(at) === formatDate(now) ? formatClock(at) : formatDateTime(at)}
    </time>
  );
}

function Subject({ check: { user, ip } }: Entry) {
  if (!user && !ip) return <span class="muted">Anonymous</span>;
  return (
    <span class="truncate mono log-text">
      {user} <span class={user ? 'muted wide-only' : undefined}>{ip}</span>
    </span>
  );
}

function Outcome(entry: Entry) {
  return (
    <span class="log-outcome">
      <Result of={entry} />
      {entry.stands_for > 1 && (
        <span class="muted small" title="The checks that this entry stands for">
          {' '}
          ×{formatNumber(entry.stands_for)}
        </span>
      )}
    </span>
  );
}

const refusals: Record<string, string> = {
  denied: 'Deny list or address',
  disabled: 'Key or owner',
  handoff_failed: 'Kafka',
};

function Cause({ rule, reason }: Entry) {
  const refusal = reason && refusals[reason];
  return refusal ? <span class="muted">{refusal}</span> : rule;
}

export function Log({ entries, onOpen }: { entries: Entry[]; onOpen: (entry: Entry) => void }) {
  return (
    <div class="log">
      <Table
        label="Decisions"
        rows={entries}
        rowKey={(entry) => entry.id}
        columns={[
          { header: 'Time', cell: When },
          { header: 'Result', cell: Outcome },
          { header: 'Subject', cell: Subject },
          {
            header: 'Request',
            optional: true,
            cell: ({ check }) => (
              <span class="truncate mono log-text">
                <span class="muted">{check.method}</span> {check.endpoint}
              </span>
            ),
          },
          {
            header: 'Rule',
            optional: true,
            cell: Cause,
          },
          {
            header: 'Owner or key',
            optional: true,
            cell: ({ owner }) => (
              <span class="truncate log-text">
                <OwnerLink owner={owner} />
              </span>
            ),
          },
          {
            header: 'Details',
            kind: 'actions',
            cell: (entry) => (
              <Button
                small
                variant="ghost"
                aria-label={`Inspect the check of ${formatClock(entry.at)}`}
                onClick={() => onOpen(entry)}
              >
                <span class="wide-only">Inspect</span>
                <Icon name="right" />
              </Button>
            ),
          },
        ]}
      />
    </div>
  );
}
