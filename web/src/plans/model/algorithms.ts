import { firstLimit, patched, type Rule, spansOwners } from './draft';

const specificFields = [
  'period',
  'burst',
  'max_wait',
  'borrow',
  'warmup',
  'cells',
  'timezone',
  'anchor_day',
  'ttl',
  'unit',
  'sync',
  'price',
  'credits',
  'overage',
  'min_calls',
  'error_ratio',
  'slow',
  'slow_ratio',
  'open_for',
  'probes',
  'opens_at',
  'max_queue',
] as const;

/** Every algorithm takes these, unless it says that it lacks them. */
const usualFields = ['limit', 'overrides', 'adaptive', 'count', 'ban'] as const;

type UsualField = (typeof usualFields)[number];
type SpecificField = (typeof specificFields)[number];
type Field = UsualField | SpecificField;

const isUsual = (field: Field): field is UsualField => usualFields.some((usual) => usual === field);

export interface Algorithm {
  name: string;
  title: string;
  purpose: string;
  /** The fields that it requires, with the values that they start from. */
  needs: Pick<Rule, 'period' | 'max_wait' | 'warmup'>;
  takes: SpecificField[];
  lacks?: UsualField[];
}

const tokenBucket: Algorithm = {
  name: 'token_bucket',
  title: 'Token bucket',
  purpose: 'A steady rate, with room for bursts.',
  needs: { period: '1s' },
  takes: ['unit', 'burst', 'max_wait', 'borrow', 'sync'],
};

export const algorithms: Algorithm[] = [
  tokenBucket,
  {
    name: 'leaky_bucket',
    title: 'Leaky bucket',
    purpose: 'Even spacing for a fragile backend. Callers wait for their turn.',
    needs: { period: '1s', max_wait: '1s' },
    takes: ['unit', 'burst'],
  },
  {
    name: 'warm_up',
    title: 'Warm-up',
    purpose: 'Even spacing that starts at a third of the rate, for cold caches.',
    needs: { period: '1s', warmup: '30s', max_wait: '5s' },
    takes: ['unit'],
  },
  {
    name: 'fixed_window',
    title: 'Fixed window',
    purpose: 'A count for each clock minute or hour. Twice the limit can pass around a boundary.',
    needs: { period: '1m' },
    takes: ['unit', 'sync'],
  },
  {
    name: 'sliding_window',
    title: 'Sliding window',
    purpose: 'A rolling count, in little memory.',
    needs: { period: '1m' },
    takes: ['unit', 'cells'],
  },
  {
    name: 'sliding_log',
    title: 'Sliding log',
    purpose: 'An exact rolling count of up to 10,000, as for sign-ins.',
    needs: { period: '1m' },
    takes: ['unit'],
  },
  {
    name: 'calendar',
    title: 'Calendar quota',
    purpose: 'A billing quota for each day, week, month or year.',
    needs: { period: 'month' },
    takes: ['unit', 'timezone', 'anchor_day', 'sync', 'credits', 'overage'],
  },
  {
    name: 'concurrency',
    title: 'Concurrency',
    purpose: 'A cap on work in progress. The caller settles its ticket when it is done.',
    needs: {},
    takes: ['ttl'],
  },
  {
    name: 'breaker',
    title: 'Circuit breaker',
    purpose: 'Stops calls to a failing backend. The caller settles each ticket with how the call went.',
    needs: { period: '10s' },
    takes: ['min_calls', 'error_ratio', 'slow', 'slow_ratio', 'open_for', 'probes', 'ttl'],
    lacks: [...usualFields],
  },
  {
    name: 'waiting_room',
    title: 'Waiting room',
    purpose: 'Lets so many visitors in at once, and queues the rest. A visitor is a user, or else an address.',
    needs: {},
    takes: ['ttl', 'opens_at', 'max_queue'],
    lacks: ['count', 'ban'],
  },
];

export const calendarPeriods = ['day', 'week', 'month', 'year'];

export function algorithmOf(rule: Rule): Algorithm {
  return algorithms.find(({ name }) => name === rule.algorithm) ?? tokenBucket;
}

export function uses(rule: Rule, field: Field): boolean {
  if (isUsual(field)) return !algorithmOf(rule).lacks?.includes(field);
  if (field === 'anchor_day' && rule.period !== 'month') return false;
  if (field === 'price') return uses(rule, 'unit');
  const { needs, takes } = algorithmOf(rule);
  return field in needs || takes.includes(field);
}

/** A field that the algorithm has no use for can come in through YAML. It shows until it is cleared. */
export function shows(rule: Rule, field: Field): boolean {
  return uses(rule, field) || rule[field] !== undefined;
}

/** The rule under another algorithm: it gains the fields that this needs, and loses those it has no use for. */
export function withAlgorithm(rule: Rule, name: string): Rule {
  const keepsPeriod = (name === 'calendar') === (rule.algorithm === 'calendar');
  const kept = patched(rule, {
    algorithm: name === tokenBucket.name ? undefined : name,
    period: keepsPeriod ? rule.period : undefined,
    // It is the life of a slot, of a probe or of a visit, so a value for one is wrong for the others.
    ttl: undefined,
  });
  const next: Rule = { ...(!uses(rule, 'limit') && { limit: firstLimit }), ...algorithmOf(kept).needs, ...kept };
  const unused = [...usualFields, ...specificFields].filter((field) => !uses(next, field));
  const cleared = Object.fromEntries(unused.map((field) => [field, undefined]));
  return patched(next, { overrides: next.overrides?.map((one) => patched(one, cleared)), ...cleared });
}

/** Whether saving starts the rule's counters from zero. */
export function restartsCounters(saved: Rule, edited: Rule): boolean {
  const shape = (rule: Rule) =>
    JSON.stringify([algorithmOf(rule).name, rule.period, rule.cells ?? 10, [...(rule.by ?? [])].sort(), rule.unit]);
  return shape(saved) !== shape(edited) || spansOwners(saved) !== spansOwners(edited);
}
