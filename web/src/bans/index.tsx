import { useState } from 'preact/hooks';
import { api, call, type Schemas, usePagedQuery } from '../api';
import { useUrlState } from '../lib/url';
import { Button, Card, Empty, LinkButton, Loaded, PageHeader, Pager, SearchField } from '../ui';
import { BanTable } from './BanTable';
import { LiftBan } from './LiftBan';

const mostSkipped = 10;

/** The server leaves lifted bans out of a page after cutting it, so an empty page may have more behind it. */
async function loadBans(search: string, cursor?: string, skips = mostSkipped): Promise<Schemas['List-BanInForce']> {
  const page = await call(
    api.GET('/v1/bans', { params: { query: { search: search || undefined, cursor, limit: 50 } } }),
  );
  return page.items.length === 0 && page.next_cursor && skips > 0
    ? loadBans(search, page.next_cursor, skips - 1)
    : page;
}

function NoBans({ paged, search, onClear }: { paged: boolean; search: string; onClear: () => void }) {
  if (paged) return <p class="muted card-body">The bans on this page have ended or were lifted.</p>;
  return search ? (
    <Empty title="No bans match" action={<Button onClick={onClear}>Clear search</Button>}>
      Search finds part of a subject, an owner or a rule.
    </Empty>
  ) : (
    <Empty icon="ban" title="Nobody is banned" action={<LinkButton href="/plans">Review your plans</LinkButton>}>
      Give a rule a ban, and it shuts out a subject that it keeps rejecting.
    </Empty>
  );
}

export default function Bans() {
  const [{ search }, setFilters] = useUrlState({ search: '' });
  const [lifting, setLifting] = useState<Schemas['BanInForce']>();
  const bans = usePagedQuery((cursor) => loadBans(search.trim(), cursor), [search], { poll: 3000 });
  const { paging } = bans;
  const empty = (
    <NoBans
      paged={Boolean(paging.previous ?? paging.next)}
      search={search}
      onClear={() => setFilters({ search: '' })}
    />
  );
  return (
    <>
      <PageHeader title="Bans" description="Whom a rule has shut out for now. Blocks are on each plan’s deny list." />
      <Card flush>
        <div class="toolbar">
          <SearchField label="Search bans" value={search} onChange={(search) => setFilters({ search })} />
        </div>
        <Loaded query={bans}>
          {({ items }) => (items.length > 0 ? <BanTable bans={items} onLift={setLifting} /> : empty)}
        </Loaded>
        <Pager paging={paging} />
      </Card>
      {lifting && <LiftBan ban={lifting} onChange={bans.refresh} onClose={() => setLifting(undefined)} />}
    </>
  );
}
