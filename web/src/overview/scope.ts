import { type Query, useQuery } from '../api';
import { rangeStart } from '../lib/range';
import { href, useUrlState } from '../lib/url';

const defaults = { range: '1h', from: '', to: '', plan: '', rule: '', key: '', owner: '' };

/** The checks that the overview is about. `from` and `to`, when set, stand in for `range`. */
export type Scope = typeof defaults;

export const useScope = () => useUrlState(defaults);

export const noFilters = { plan: '', rule: '', key: '', owner: '' };

export function filtersOf({ plan, rule, key, owner }: Scope) {
  return { plan: plan || undefined, rule: rule || undefined, key: key || undefined, owner: owner || undefined };
}

export const isFiltered = (scope: Scope) => Object.values(filtersOf(scope)).some(Boolean);

/** The decisions behind the overview's figures. */
export function decisionsOf(scope: Scope, filters: Record<string, string | undefined> = {}) {
  const { range, from, to } = scope;
  return href('/decisions', { ...filtersOf(scope), range, from, to, ...filters });
}

export function queryOf(scope: Scope) {
  return { ...filtersOf(scope), from: scope.from || rangeStart(scope.range), to: scope.to || undefined };
}

/** Figures for the scope, which refresh more slowly the longer its range is. */
export function useFigures<T>(scope: Scope, load: (query: ReturnType<typeof queryOf>) => Promise<T>): Query<T> {
  const poll = { '5m': 2000, '1h': 5000 }[scope.range] ?? 30_000;
  return useQuery(() => load(queryOf(scope)), [scope], { poll, keepPrevious: true });
}
