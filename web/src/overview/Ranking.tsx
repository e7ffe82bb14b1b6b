import type { ComponentChildren } from 'preact';
import type { Query } from '../api';
import { formatDateTime, formatNumber, shareOf } from '../lib/format';
import { Button, Card, Loaded, Loading, Meter, type Tone } from '../ui';
import { type Scope, useScope } from './scope';

export interface Ranked {
  id: string;
  href: string;
  name: ComponentChildren;
  note: string;
  count: number;
  /** The count is a lower bound. */
  atLeast?: boolean;
}

interface RankingProps {
  title: string;
  unit: string;
  tone: Tone;
  empty: string;
  query: Query<Covered & { entries: Ranked[] }>;
}

/** The time that some figures are of. Older ones are kept only by the minute, the hour or the day. */
interface Covered {
  from: string;
  to: string;
}

/** A rolling range is a little fuzzy at its start anyway. A zoom is not. */
function exceeds({ from, to }: Covered, scope: Scope) {
  return Date.parse(from) < Date.parse(scope.from) || Math.min(Date.parse(to), Date.now()) > Date.parse(scope.to);
}

function TooCoarse({ from, to }: Covered) {
  const [, update] = useScope();
  return (
    <div class="ranking-empty stack tight">
      <p>
        These figures are kept only for {formatDateTime(from)} to {formatDateTime(to)} as a whole.
      </p>
      <div>
        <Button small onClick={() => update({ from, to })}>
          Widen to that span
        </Button>
      </div>
    </div>
  );
}

/** A short list, the highest first, with a bar for each entry. */
export function Ranking({ title, unit, tone, empty, query }: RankingProps) {
  const [scope] = useScope();
  return (
    <Card title={title} actions={<span class="muted small">{unit}</span>} flush>
      <Loaded query={query}>
        {({ entries, ...covered }) =>
          entries[0] && exceeds(covered, scope) ? (
            query.loading ? (
              <Loading />
            ) : (
              <TooCoarse {...covered} />
            )
          ) : entries[0] ? (
            <ol class="ranking" aria-label={title}>
              {entries.map((entry) => (
                <Entry key={entry.id} entry={entry} tone={tone} share={shareOf(entry.count, entries[0]!.count)} />
              ))}
            </ol>
          ) : (
            <p class="ranking-empty">{empty}</p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Entry({ entry, tone, share }: { entry: Ranked; tone: Tone; share: number }) {
  return (
    <li>
      <a href={entry.href}>
        <span class="grow">
          <span class="truncate">{entry.name}</span>
          <span class="truncate muted small">{entry.note}</span>
        </span>
        <Meter share={share} tone={tone} />
        <span class="ranking-count">
          {entry.atLeast && '≥ '}
          {formatNumber(entry.count)}
        </span>
      </a>
    </li>
  );
}
