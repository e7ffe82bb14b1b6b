import type { ComponentChildren } from 'preact';
import { useContext, useEffect, useMemo, useState } from 'preact/hooks';
import { formatNumber } from '../../lib/format';
import { isRecord } from '../../lib/values';
import { Icon, Pager, SearchField } from '../../ui';
import { type Match, moved, replaced, unlessEmpty, without } from '../model/draft';
import { flawedIndex, pointerTo } from '../model/pointer';
import { matchText } from '../model/sentences';
import { type Bound, EditButton, FlawContext, OwnError } from './inputs';
import { MatchFields } from './MatchFields';

interface ItemListProps<Item> extends Bound<Item[] | undefined> {
  noun: string;
  /** What the add button puts at the top. */
  blank: Item;
  /** The order matters, so items can be moved. */
  ordered?: boolean;
  summary: (item: Item) => ComponentChildren;
  fields: (item: Bound<Item>) => ComponentChildren;
}

const pageSize = 10;
const none: never[] = [];

/** A list that stays quick with thousands of items: it is searched and paged, and one item is open at a time. */
export function ItemList<Item>({
  at,
  value: items = none,
  onChange,
  noun,
  blank,
  ordered,
  summary,
  fields,
}: ItemListProps<Item>) {
  const [{ search, page, open }, setView] = useState<{ search: string; page: number; open?: number }>({
    search: '',
    page: 0,
  });
  const reveal = (index: number) => setView({ search: '', page: Math.floor(index / pageSize), open: index });
  const flaw = useContext(FlawContext);
  useEffect(() => {
    const index = flawedIndex(flaw, at);
    if (index !== undefined) reveal(index);
  }, [flaw, at]);

  const found = useMemo(() => {
    const wanted = search.trim().toLowerCase();
    return [...items.entries()].filter(([index, item]) => !wanted || index === open || mentions(item, wanted));
  }, [items, search, open]);
  const lastPage = Math.max(Math.ceil(found.length / pageSize) - 1, 0);
  const shownPage = Math.min(page, lastPage);
  const turnTo = (to: number) => (to >= 0 && to <= lastPage ? () => setView({ search, page: to }) : undefined);

  const add = () => {
    onChange([blank, ...items]);
    reveal(0);
  };
  const move = (from: number, to: number) => {
    onChange(moved(items, from, to));
    reveal(to);
  };
  const remove = (index: number) => {
    onChange(unlessEmpty(without(items, index)));
    setView({ search, page });
  };

  return (
    <div class="plan-match">
      <div class="row">
        <EditButton icon="plus" onClick={add}>
          Add {noun}
        </EditButton>
        {(items.length > pageSize || search) && (
          <>
            <SearchField
              label="Search by value"
              value={search}
              onChange={(text) => setView({ search: text, page: 0 })}
            />
            <span class="muted small" role="status">
              {formatNumber(found.length)} of {formatNumber(items.length)}
            </span>
          </>
        )}
      </div>
      <OwnError at={at} />
      {items.length > 0 && (
        <div class="plan-items">
          {found.length === 0 && <p class="muted">No {noun} has this value.</p>}
          {found.slice(shownPage * pageSize, (shownPage + 1) * pageSize).map(([index, item]) => (
            <div key={index} class="plan-item" role="group" aria-label={`${noun} ${index + 1}`}>
              <div class="plan-item-head">
                <button
                  type="button"
                  class="plan-toggle"
                  aria-expanded={index === open}
                  onClick={() => setView({ search, page, open: index === open ? undefined : index })}
                >
                  <Icon name={index === open ? 'down' : 'right'} />
                  <span class="plan-item-summary">{summary(item)}</span>
                </button>
                {ordered && index === open && <MoveButtons index={index} count={items.length} onMove={move} />}
                <EditButton
                  variant="ghost"
                  icon="trash"
                  aria-label={`Remove ${noun} ${index + 1}`}
                  onClick={() => remove(index)}
                />
              </div>
              {index === open && (
                <div class="stack">
                  {fields({
                    at: pointerTo(at, index),
                    value: item,
                    onChange: (next) => onChange(replaced(items, index, next)),
                  })}
                </div>
              )}
            </div>
          ))}
          <Pager paging={{ page: shownPage + 1, previous: turnTo(shownPage - 1), next: turnTo(shownPage + 1) }} />
        </div>
      )}
    </div>
  );
}

function mentions(value: unknown, wanted: string): boolean {
  if (Array.isArray(value) || isRecord(value)) return Object.values(value).some((part) => mentions(part, wanted));
  return String(value).toLowerCase().includes(wanted);
}

export function MoveButtons({
  index,
  count,
  onMove,
}: {
  index: number;
  count: number;
  onMove: (from: number, to: number) => void;
}) {
  return (
    <>
      <EditButton
        variant="ghost"
        icon="up"
        aria-label="Move up"
        disabled={index === 0}
        onClick={() => onMove(index, index - 1)}
      />
      <EditButton
        variant="ghost"
        icon="down"
        aria-label="Move down"
        disabled={index === count - 1}
        onClick={() => onMove(index, index + 1)}
      />
    </>
  );
}

export function MatchList(props: Bound<Match[] | undefined> & { noun: string }) {
  return (
    <ItemList<Match>
      {...props}
      blank={{}}
      summary={(match) => matchText(match) || 'Add a condition'}
      fields={(match) => <MatchFields {...match} />}
    />
  );
}
