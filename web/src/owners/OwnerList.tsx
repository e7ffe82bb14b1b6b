import { useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { useMutation, useQuery } from '../api';
import { formatNumber, formatPercent, plural, shareOf } from '../lib/format';
import { useSession } from '../lib/session';
import { useUrlState } from '../lib/url';
import { OwnerLink, ownerPath } from '../shared/links';
import { NewButton } from '../shared/NewButton';
import {
  Badge,
  Button,
  Card,
  Empty,
  FormDialog,
  Loaded,
  Notice,
  PageHeader,
  Pager,
  SearchField,
  Table,
  TextField,
} from '../ui';
import { type Directory, findOwners, type KnownOwner } from './directory';

const pageSize = 25;

function TermsSummary({ terms }: KnownOwner) {
  const limits = Object.keys(terms?.limits ?? {}).length;
  if (!limits && !terms?.anchor_day && !terms?.suspended) return <span class="muted">Standard</span>;
  return (
    <div class="row">
      {terms?.suspended && <Badge tone="danger">Suspended</Badge>}
      {limits > 0 && <Badge tone="accent">{plural(limits, 'own limit')}</Badge>}
      {terms?.anchor_day && <Badge>Billed on day {terms.anchor_day}</Badge>}
    </div>
  );
}

function OwnerTable({ owners, usageIsWhole }: Directory) {
  const [page, setPage] = useState(1);
  const paging = {
    page,
    previous: page > 1 ? () => setPage(page - 1) : undefined,
    next: page * pageSize < owners.length ? () => setPage(page + 1) : undefined,
  };
  return (
    <>
      <Table
        label="Owners"
        rows={owners.slice((page - 1) * pageSize, page * pageSize)}
        rowKey={(owner) => owner.name}
        columns={[
          {
            header: 'Owner',
            cell: ({ name }) => <OwnerLink owner={name} />,
          },
          { header: 'Plan', cell: ({ plans, terms }) => [...plans].join(', ') || (terms?.plan ?? '–') },
          { header: 'Terms', optional: true, cell: (owner) => <TermsSummary {...owner} /> },
          {
            header: 'Checks, 30 days',
            kind: 'number',
            cell: ({ usage }) => (usage || usageIsWhole ? formatNumber(usage?.checks ?? 0) : '–'),
          },
          {
            header: 'Rejected',
            kind: 'number',
            optional: true,
            cell: ({ usage }) => (usage ? formatPercent(shareOf(usage.rejected, usage.checks)) : '–'),
          },
        ]}
      />
      <Pager paging={paging} />
    </>
  );
}

function NewOwner({ onClose }: { onClose: () => void }) {
  const { route } = useLocation();
  const [name, setName] = useState('');
  const open = useMutation(() => {
    onClose();
    route(ownerPath(name.trim()));
    return Promise.resolve();
  });
  return (
    <FormDialog title="New owner" submit="Continue" mutation={open} onClose={onClose}>
      <TextField
        label="Name"
        required
        maxLength={200}
        placeholder="acme"
        hint="Your own id for this customer. Next, give them a key or terms."
        value={name}
        onChange={setName}
        pattern=".*\S.*"
      />
    </FormDialog>
  );
}

export function OwnerList() {
  const { canEdit } = useSession();
  const [{ search }, setFilters] = useUrlState({ search: '' });
  const [adding, setAdding] = useState(false);
  const directory = useQuery(() => findOwners(search.trim()), [search.trim()], { keepPrevious: true });
  const add = () => setAdding(true);

  const empty = search ? (
    <Empty title="No owners match" action={<Button onClick={() => setFilters({ search: '' })}>Clear search</Button>} />
  ) : (
    <Empty icon="owners" title="No owners yet" action={canEdit && <Button onClick={add}>Add your first owner</Button>}>
      Give a key an owner to see that customer’s usage, and to set their billing day or their own limits.
    </Empty>
  );
  return (
    <>
      <PageHeader
        title="Owners"
        description="Your customers. All keys of one owner share their counters."
        actions={<NewButton noun="owner" onClick={add} />}
      />
      <Card flush>
        <div class="toolbar">
          <SearchField label="Search owners" value={search} onChange={(search) => setFilters({ search })} />
        </div>
        <Loaded query={directory}>
          {(found) => (
            <>
              {found.partial && (
                <Notice tone="neutral">
                  This list has the busiest owners and those of the newest keys. Search to find any other.
                </Notice>
              )}
              {found.owners.length > 0 ? <OwnerTable key={found} {...found} /> : empty}
            </>
          )}
        </Loaded>
      </Card>
      {adding && <NewOwner onClose={() => setAdding(false)} />}
    </>
  );
}
