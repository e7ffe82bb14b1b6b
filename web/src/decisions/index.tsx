import { useRef, useState } from 'preact/hooks';
import { api, call, type Schemas, usePagedQuery } from '../api';
import { rangeStart } from '../lib/range';
import { useUrlState } from '../lib/url';
import { Badge, Button, Card, Empty, LinkButton, Loaded, PageHeader, Pager } from '../ui';
import { EntryDialog } from './EntryDialog';
import { FilterBar, type Filters, noFilters } from './Filters';
import { Log, SamplingNotice } from './Log';

type DecisionLog = Schemas['DecisionLog'];

function loadLog({ range, ...filters }: Filters, cursor?: string) {
  const given = Object.fromEntries(Object.entries(filters).filter(([, value]) => value));
  return call(
    api.GET('/v1/decisions', { params: { query: { from: rangeStart(range), ...given, cursor, limit: 50 } } }),
  );
}

/** While it is held, and on older pages, the log changes only when the filters or the page do. */
function useLog(filters: Filters, held: boolean) {
  const shown = useRef<{ request: string; log: DecisionLog }>();
  const load = async (cursor?: string) => {
    const request = JSON.stringify([filters, cursor]);
    if ((held || cursor) && shown.current?.request === request) return shown.current.log;
    const log = await loadLog(filters, cursor);
    shown.current = { request, log };
    return log;
  };
  return usePagedQuery(load, [filters], { poll: held ? undefined : 2000 });
}

function SwitchedOff() {
  return (
    <Empty
      icon="info"
      title="The decision log is switched off"
      action={<LinkButton href="/">See usage instead</LinkButton>}
    >
      This server keeps no end users’ ids or addresses. Its operator can change that with{' '}
      <code>HEADGATE_SUBJECT_RETENTION</code>.
    </Empty>
  );
}

function NoEntries({ filters, retention, clear }: { filters: Filters; retention: string; clear: () => void }) {
  if (Object.values({ ...filters, range: '' }).some(Boolean)) {
    return (
      <Empty title="No decisions match" action={<Button onClick={clear}>Clear filters</Button>}>
        Filters match whole values. Entries are kept for up to {retention}.
      </Empty>
    );
  }
  return (
    <Empty
      icon="decisions"
      title={`No checks in the last ${filters.range}`}
      action={<LinkButton href="/keys">Get a key to send one</LinkButton>}
    >
      Each check appears here as it is decided.
    </Empty>
  );
}

export default function Decisions() {
  const [filters, setFilters] = useUrlState({ ...noFilters, range: '1h' });
  const [paused, setPaused] = useState(false);
  const [entry, setEntry] = useState<Schemas['LoggedDecision']>();
  const log = useLog(filters, paused || entry !== undefined);
  const off = log.data?.retention === '0s';
  const live = !paused && log.paging.page === 1;
  const narrow = (changes: Partial<Filters>) => {
    setEntry(undefined);
    setFilters(changes);
  };

  const entries = ({ items, sampled, sampling, retention }: DecisionLog) => (
    <>
      {sampled && <SamplingNotice sampling={sampling} />}
      {items.length > 0 ? (
        <Log entries={items} onOpen={setEntry} />
      ) : (
        <NoEntries filters={filters} retention={retention} clear={() => setFilters(noFilters)} />
      )}
    </>
  );
  return (
    <>
      <PageHeader
        title="Decisions"
        description="What happened to each check, the newest first."
        badge={!off && !log.error && <Badge tone={live ? 'success' : 'neutral'}>{live ? 'Live' : 'Paused'}</Badge>}
        actions={
          !off && (
            <Button icon={paused ? 'play' : 'pause'} onClick={() => setPaused(!paused)}>
              {paused ? 'Resume' : 'Pause'}
            </Button>
          )
        }
      />
      <Card flush>
        {!off && <FilterBar filters={filters} onChange={setFilters} />}
        <Loaded query={log}>{off ? () => <SwitchedOff /> : entries}</Loaded>
        <Pager paging={log.paging} />
      </Card>
      {entry && <EntryDialog entry={entry} onFilter={narrow} onClose={() => setEntry(undefined)} />}
    </>
  );
}
