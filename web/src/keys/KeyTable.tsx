import { api, call, type Schemas, usePagedQuery } from '../api';
import { OwnerLink, PlanLink } from '../shared/links';
import { Badge, Table, Time } from '../ui';

type Key = Schemas['Key'];
type KeyRow = Key & { lastUse?: string | null };

interface KeyFilter {
  search?: string;
  plan?: string;
  owner?: string;
  revoked?: boolean;
}

const pageSize = 25;

export async function withLastUse(keys: Key[]): Promise<KeyRow[]> {
  if (keys.length === 0) return [];
  const uses = await call(api.GET('/v1/usage/last-use', { params: { query: { key: keys.map(({ id }) => id) } } }));
  return keys.map((key, index) => ({ ...key, lastUse: uses.items[index]?.last_used_at }));
}

export function useKeys(filter: KeyFilter) {
  const load = async (cursor?: string) => {
    const page = await call(api.GET('/v1/keys', { params: { query: { ...filter, cursor, limit: pageSize } } }));
    return { ...page, items: await withLastUse(page.items) };
  };
  return usePagedQuery(load, [filter], { poll: 10_000 });
}

export const hasExpired = (key: Key) => key.expires_at !== undefined && Date.parse(key.expires_at) <= Date.now();

export function KeyStatus({ of }: { of: Key }) {
  if (of.revoked_at) return <Badge tone="danger">Revoked</Badge>;
  if (hasExpired(of)) return <Badge tone="warning">Expired</Badge>;
  return of.enabled ? <Badge tone="success">Active</Badge> : <Badge tone="warning">Disabled</Badge>;
}

/** Headgate has never seen an imported secret, so it cannot show how that starts. */
export const hintOf = ({ hint }: Key) => (hint ? `${hint}…` : 'Imported');

/** Last use is known to the minute, so seconds would claim too much. */
export function LastUse({ at }: { at: string | null | undefined }) {
  return at && Date.now() - Date.parse(at) < 60_000 ? <time dateTime={at}>this minute</time> : <Time at={at} />;
}

function NameAndHint({ of }: { of: Key }) {
  return (
    <>
      <a class="wrap-anywhere" href={`/keys/${of.id}`}>
        {of.name}
      </a>
      <div class="mono muted">{hintOf(of)}</div>
    </>
  );
}

export function KeyTable({ keys, hideOwner }: { keys: KeyRow[]; hideOwner?: boolean }) {
  return (
    <Table
      label="Keys"
      rows={keys}
      rowKey={(key) => key.id}
      columns={[
        { header: 'Name', cell: (key) => <NameAndHint of={key} /> },
        { header: 'Plan', cell: (key) => <PlanLink plan={key.plan} /> },
        !hideOwner && {
          header: 'Owner',
          optional: true,
          cell: (key) => (key.owner === key.id ? <span class="muted">None</span> : <OwnerLink owner={key.owner} />),
        },
        { header: 'Status', cell: (key) => <KeyStatus of={key} /> },
        { header: 'Last used', optional: true, cell: (key) => <LastUse at={key.lastUse} /> },
        { header: 'Created', optional: true, cell: (key) => <Time at={key.created_at} /> },
      ]}
    />
  );
}
