import { useLocation } from 'preact-iso';

/** A secret that is pasted into a filter must reach no address bar, history or log. Its start is what lists show. */
const withoutSecrets = (text: string) => text.replace(/(hg[kmir]_[0-9a-f]{6})[0-9a-f]+/gi, '$1');

/** A path with a query. Empty values are left out. */
export function href(path: string, query: Record<string, string | undefined>): string {
  const entries = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return entries.length > 0 ? `${path}?${withoutSecrets(new URLSearchParams(entries).toString())}` : path;
}

/** Filters that live in the query string. A value that equals its default is left out of it. */
export function useUrlState<Name extends string>(defaults: Record<Name, string>) {
  const router = useLocation();
  const state = { ...defaults };
  for (const name in defaults) state[name] = router.query[name] ?? defaults[name];

  const update = (changes: Partial<Record<Name, string>>) => {
    const query: Record<string, string | undefined> = Object.fromEntries(new URLSearchParams(location.search));
    for (const name in changes) query[name] = changes[name] === defaults[name] ? undefined : changes[name];
    router.route(href(location.pathname, query), true);
  };
  return [state, update] as const;
}
