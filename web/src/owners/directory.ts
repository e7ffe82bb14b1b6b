import { allPages, api, call, type Schemas } from '../api';
import { rangeStart } from '../lib/range';
import { isKeyId } from '../shared/links';

export interface KnownOwner {
  name: string;
  plans: Set<string>;
  terms?: Schemas['Owner'];
  usage?: Schemas['UsageGroup'];
}

export interface Directory {
  owners: KnownOwner[];
  /** Some source had more than one request returns. */
  partial: boolean;
  /** An owner without usage made no checks, rather than too few to be among the busiest. */
  usageIsWhole: boolean;
}

const limit = 1000;

const busiestFirst = (a: KnownOwner, b: KnownOwner) =>
  (b.usage?.checks ?? 0) - (a.usage?.checks ?? 0) || a.name.localeCompare(b.name, 'en', { numeric: true });

/** The API lists only owners with terms. The others are found through their keys and their usage. */
export async function findOwners(search: string): Promise<Directory> {
  const query = { search: search || undefined, limit };
  const [terms, keys, usage] = await Promise.all([
    call(api.GET('/v1/owners', { params: { query } })),
    call(api.GET('/v1/keys', { params: { query } })),
    call(api.GET('/v1/usage/breakdown', { params: { query: { by: 'owner', from: rangeStart('30d'), limit } } })),
  ]);
  const known = new Map<string, KnownOwner>();
  const named = (name: string) => {
    const owner = known.get(name) ?? { name, plans: new Set() };
    known.set(name, owner);
    return owner;
  };
  for (const agreed of terms.items) named(agreed.owner ?? '').terms = agreed;
  for (const key of keys.items) named(key.owner).plans.add(key.plan);
  for (const group of usage.items) named(group.name).usage = group;

  const wanted = ({ name, terms }: KnownOwner) =>
    terms ?? (!isKeyId(name) && name.toLowerCase().includes(search.toLowerCase()));
  const usageIsWhole = usage.total <= limit;
  return {
    owners: [...known.values()].filter(wanted).sort(busiestFirst),
    partial: Boolean(terms.next_cursor ?? keys.next_cursor) || (!search && !usageIsWhole),
    usageIsWhole,
  };
}

/** Most owners have no terms. A search says so with an empty list, where asking by name would fail. */
export async function loadTerms(owner: string): Promise<Schemas['Owner'] | null> {
  const similar = await allPages((cursor) =>
    call(api.GET('/v1/owners', { params: { query: { search: owner, cursor, limit: 1000 } } })),
  );
  return similar.find((terms) => terms.owner === owner) ?? null;
}
