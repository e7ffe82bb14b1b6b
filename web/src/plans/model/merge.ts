import { isRecord, same } from '../../lib/values';
import { type Draft, type Match, type Price } from './draft';
import { matchText } from './sentences';

export type Side = 'mine' | 'theirs';

/** A place that both sides changed, in different ways. An undefined value was removed. */
export interface Clash {
  id: string;
  place: string;
  mine: unknown;
  theirs: unknown;
}

interface Versions<T = unknown> {
  base: T;
  mine: T;
  theirs: T;
}

interface Step {
  key: string;
  label: string;
}

type Settle = (path: Step[], versions: Versions) => unknown;

/** Joins two edits of one plan. Each clash goes to the side chosen for its id, and to mine until one is. */
export function merge(
  versions: Versions<Draft>,
  chosen: Record<string, Side> = {},
): { draft: Draft; clashes: Clash[] } {
  const clashes: Clash[] = [];
  const draft = mergeValues([], versions, (path, { mine, theirs }) => {
    const id = JSON.stringify(path.map(({ key }) => key));
    const labels = path.map(({ label }) => label).filter((label, at) => at > 0 || label !== 'rules');
    clashes.push({ id, place: labels.join(' › '), mine, theirs });
    return chosen[id] === 'theirs' ? theirs : mine;
  }) as Partial<Draft>;
  return { draft: { ...draft, rules: draft.rules ?? [] }, clashes };
}

/** Lists whose items stand alone. Any other is one value: joining two edits of `by` would mean what neither meant. */
const itemLists = new Set(['rules', 'overrides', 'price', 'allow', 'deny', 'except']);

function mergeValues(path: Step[], versions: Versions, settle: Settle): unknown {
  const { base, mine, theirs } = versions;
  if (same(mine, theirs) || same(base, theirs)) return mine;
  if (same(base, mine)) return theirs;
  const field = path.at(-1)?.key ?? '';
  if (itemLists.has(field) && [base, mine, theirs].every(isListOfRecords)) return mergeLists(path, versions, settle);
  if (isRecord(mine) && isRecord(theirs)) {
    return mergeRecords(path, { base: isRecord(base) ? base : {}, mine, theirs }, settle);
  }
  return settle(path, versions);
}

function isListOfRecords(value: unknown): boolean {
  return value === undefined || (Array.isArray(value) && value.every(isRecord));
}

function mergeRecords(path: Step[], { base, mine, theirs }: Versions<Record<string, unknown>>, settle: Settle) {
  const entries = Object.keys({ ...mine, ...theirs }).map((key) => {
    const versions = { base: base[key], mine: mine[key], theirs: theirs[key] };
    return [key, mergeValues([...path, { key, label: key }], versions, settle)] as const;
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function mergeLists(path: Step[], lists: Versions, settle: Settle): unknown[] | undefined {
  const base = keyed(lists.base);
  const [mine, theirs] = [withRenamesFollowed(base, keyed(lists.mine)), withRenamesFollowed(base, keyed(lists.theirs))];
  const order = isReordered(base, mine) ? interleaved(mine, theirs) : interleaved(theirs, mine);
  const items = order.map((key) => {
    const versions = { base: base.get(key), mine: mine.get(key), theirs: theirs.get(key) };
    return mergeValues([...path, { key, label: labelOf(versions.mine ?? versions.theirs ?? {}) }], versions, settle);
  });
  const kept = items.filter((item) => item !== undefined);
  return kept.length > 0 ? kept : undefined;
}

/** A rule, an override, a price or a match. */
type Item = Match & Price & { name?: string };
type Keyed = Map<string, Item>;

/** A price without a match is for all checks, whatever its weights. */
const matchOf = (item: Item): Match => item.match ?? (item.per ? {} : item);

function labelOf(item: Item): string {
  return item.name ?? (matchText(matchOf(item)) || 'all checks');
}

/** A rule is known by its name, an override or a price by its match, and a match by itself. Twins are told apart by their order. */
function keyed(list: unknown): Keyed {
  const items: Keyed = new Map();
  const seen = new Map<string, number>();
  for (const item of (list ?? []) as Item[]) {
    const identity = item.name ?? JSON.stringify(matchOf(item), withSortedFields);
    const twins = seen.get(identity) ?? 0;
    seen.set(identity, twins + 1);
    items.set(`${twins}:${identity}`, item);
  }
  return items;
}

/** A rule that was renamed and is otherwise the same keeps its key, so that the other side's changes to it still apply. */
function withRenamesFollowed(base: Keyed, edited: Keyed): Keyed {
  const gone = new Map([...base].filter(([key, item]) => item.name !== undefined && !edited.has(key)));
  const follow = ([key, item]: [string, Item]): [string, Item] => {
    const [former] = (!base.has(key) && [...gone].find(([, old]) => same({ ...old, name: item.name }, item))) || [key];
    gone.delete(former);
    return [former, item];
  };
  return new Map([...edited].map(follow));
}

function withSortedFields(_: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

function isReordered(base: Keyed, edited: Keyed): boolean {
  const shared = (items: Keyed, others: Keyed) => [...items.keys()].filter((key) => others.has(key));
  return !same(shared(base, edited), shared(edited, base));
}

/** The keys of `leading` in their order, and each that only `other` has after the one that it follows there. */
function interleaved(leading: Keyed, other: Keyed): string[] {
  const first: string[] = [];
  const followers = new Map<string, string[]>();
  let run = first;
  for (const key of other.keys()) {
    if (leading.has(key)) followers.set(key, (run = []));
    else run.push(key);
  }
  return [...first, ...[...leading.keys()].flatMap((key) => [key, ...(followers.get(key) ?? [])])];
}
