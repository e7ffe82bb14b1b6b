import type { Schemas } from '../api';
import { formatNumber } from '../lib/format';
import { useSession } from '../lib/session';
import { OwnerLink, PlanLink } from '../shared/links';
import { Badge, Button, Table, Time } from '../ui';

type Ban = Schemas['BanInForce'];

const Owner = ({ owner }: Ban) => (owner ? <OwnerLink owner={owner} /> : <span class="muted">All owners</span>);

function Subject(ban: Ban) {
  return (
    <>
      {ban.subject ? (
        <span class="mono wrap-anywhere">{ban.subject}</span>
      ) : (
        <span class="muted">Everyone, or no longer on record</span>
      )}{' '}
      {ban.shadow && <Badge tone="warning">Shadow</Badge>}
      <div class="narrow-only muted small wrap-anywhere">
        {ban.rule} · <Owner {...ban} />
      </div>
    </>
  );
}

export function BanTable({ bans, onLift }: { bans: Ban[]; onLift: (ban: Ban) => void }) {
  const { canEdit } = useSession();
  const lift = (ban: Ban) => (
    <Button
      small
      aria-label={`Lift the ban of ${ban.subject ?? ban.owner} under ${ban.rule}`}
      onClick={() => onLift(ban)}
    >
      Lift
    </Button>
  );
  return (
    <Table
      label="Bans"
      rows={bans}
      rowKey={(ban) => ban.id}
      columns={[
        { header: 'Subject', cell: Subject },
        { header: 'Rule', optional: true, cell: ({ rule }) => rule },
        { header: 'Plan', optional: true, cell: ({ plan }) => <PlanLink plan={plan} /> },
        { header: 'Owner or key', optional: true, cell: Owner },
        { header: 'In a row', kind: 'number', optional: true, cell: ({ count }) => formatNumber(count) },
        { header: 'Ends', cell: ({ until }) => <Time at={until} /> },
        canEdit && { header: 'Actions', kind: 'actions', cell: lift },
      ]}
    />
  );
}
