import type { ComponentChildren } from 'preact';
import type { Query } from '../api';
import { formatNumber, shareOf } from '../lib/format';
import { Card, Loaded, Meter, type Tone } from '../ui';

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
  query: Query<Ranked[]>;
}

/** A short list, the highest first, with a bar for each entry. */
export function Ranking({ title, unit, tone, empty, query }: RankingProps) {
  return (
    <Card title={title} actions={<span class="muted small">{unit}</span>} flush>
      <Loaded query={query}>
        {(entries) =>
          entries[0] ? (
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
