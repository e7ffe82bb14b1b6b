/** A number, or the text typed in its place, which is kept so that the server can say what is wrong with it. */
export type Amount = number | string;

export interface Match {
  owner?: string[];
  user?: string[];
  ip?: string[];
  method?: string[];
  endpoint?: string[];
  attrs?: Record<string, string[]>;
  prefix?: Prefix;
  present?: string[];
  absent?: string[];
  time?: Schedule;
}

export interface Schedule {
  from?: string;
  until?: string;
  days?: string[];
  hours?: string;
  timezone?: string;
}

export interface Prefix {
  user?: string[];
  attrs?: Record<string, string[]>;
}

export interface Override {
  match?: Match;
  limit?: Amount;
  burst?: Amount;
  overage?: Amount;
  expires_at?: string;
}

/** What one of each unit is charged. */
export type Weights = Record<string, Amount>;

export interface Price {
  match?: Match;
  per?: Weights;
}

export interface Adaptive {
  min?: Amount;
  target_latency?: string;
  max_cpu?: Amount;
  max_memory?: Amount;
}

export interface Ban {
  after?: Amount;
  within?: string;
  for?: string[];
}

export interface Rule {
  name?: string;
  match?: Match;
  except?: Match[];
  count?: Match;
  by?: string[];
  fold?: boolean;
  scope?: string;
  ipv6_prefix?: Amount;
  algorithm?: string;
  limit?: Amount;
  period?: string;
  burst?: Amount;
  max_wait?: string;
  borrow?: boolean;
  warmup?: string;
  cells?: Amount;
  timezone?: string;
  anchor_day?: Amount;
  ttl?: string;
  min_calls?: Amount;
  error_ratio?: Amount;
  slow?: string;
  slow_ratio?: Amount;
  open_for?: string;
  probes?: Amount;
  opens_at?: string;
  max_queue?: Amount;
  unit?: string;
  price?: Price[];
  credits?: boolean;
  overage?: Amount;
  mode?: string;
  sync?: string;
  adaptive?: Adaptive;
  ban?: Ban;
  message?: string;
  overrides?: Override[];
}

/** A plan while it is edited. It always has a plan's shape, but only the server judges its values. */
export interface Draft {
  on_store_failure?: string;
  handoff?: boolean;
  allow?: Match[];
  deny?: Match[];
  rules: Rule[];
}

export const maxRules = 64;
export const firstLimit = 100;

/** What the API says of a plan, less its name, version and author. */
export function draftOf({ on_store_failure, handoff, allow, deny, rules }: Partial<Draft>): Draft {
  return patched<Draft>({ rules: [] }, { on_store_failure, handoff, allow, deny, rules: rules ?? [] });
}

/** A copy with the changes made. A field set to undefined is taken out, so that its default applies. */
export function patched<T extends object>(value: T, changes: Partial<T>): T {
  return Object.fromEntries(Object.entries({ ...value, ...changes }).filter(([, field]) => field !== undefined)) as T;
}

export function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

export function replaced<T>(items: T[], index: number, item: T): T[] {
  return items.map((other, at) => (at === index ? item : other));
}

export function without<T>(items: T[], index: number): T[] {
  return items.filter((_, at) => at !== index);
}

export function moved<T>(items: T[], from: number, to: number): T[] {
  const result = [...items];
  result.splice(to, 0, ...result.splice(from, 1));
  return result;
}

const methodAndPath = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\s+(\/.*)$/i;

/**
 * Splits an endpoint typed as "POST /orders". A match has one list of methods for all its paths, so the split is
 * made only if it changes the meaning of no other path. Otherwise the save warns of it.
 */
export function withMethodsApart(match: Match): Match {
  const parts = (match.endpoint ?? []).map((endpoint) => methodAndPath.exec(endpoint));
  const typed = parts.flatMap((part) => (part ? [part[1]!.toUpperCase()] : []));
  const methods = new Set([...typed, ...(match.method ?? []).map((method) => method.toUpperCase())]);
  const paths = [...new Set(match.endpoint?.map((endpoint, at) => parts[at]?.[2] ?? endpoint))];
  const othersHaveMethods = typed.length === parts.length || Boolean(match.method?.length);
  if (typed.length === 0 || !othersHaveMethods || (methods.size > 1 && paths.length > 1)) return match;
  return { ...match, method: [...methods], endpoint: paths };
}

export function freeName(wanted: string, rules: Rule[]): string {
  const taken = new Set(rules.map((rule) => rule.name));
  let name = wanted;
  for (let suffix = 2; taken.has(name); suffix++) name = `${wanted}-${suffix}`;
  return name;
}

/** Whether all owners share the counters of this rule, or this counter. */
export function spansOwners({ scope }: { scope?: string }): boolean {
  return scope === 'tenant';
}

export function newRule(rules: Rule[]): Rule {
  return { name: freeName('new-rule', rules), limit: firstLimit, period: '1m' };
}
