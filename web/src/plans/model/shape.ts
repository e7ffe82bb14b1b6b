import type { Schemas } from '../../api';
import { amountOf, doubtAbout } from '../../lib/typed';
import { isRecord } from '../../lib/values';
import {
  type Adaptive,
  type Ban,
  type Draft,
  draftOf,
  type Match,
  type Override,
  type Prefix,
  type Price,
  type Rule,
  type Schedule,
} from './draft';
import { pointerTo, stepsOf } from './pointer';

export class ShapeError extends Error {
  readonly pointer: string;

  constructor(pointer: string, complaint: string) {
    const field = stepsOf(pointer).filter((step) => !/^\d+$/.test(step));
    super(`${field.at(-1) ?? 'A plan'} ${complaint}`);
    this.pointer = pointer;
  }
}

type Reader = (value: unknown, pointer: string) => unknown;

function text(value: unknown, pointer: string): string {
  if (value === null)
    throw new ShapeError(pointer, 'has null, which is no value; leave it out, or put the word in quotes');
  if (value === '') throw new ShapeError(pointer, 'has no value');
  if (typeof value === 'object') throw new ShapeError(pointer, 'must be a single value');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

const amount: Reader = (value, pointer) => {
  const doubt = doubtAbout(text(value, pointer));
  if (doubt) throw new ShapeError(pointer, `is ambiguous. ${doubt}`);
  return amountOf(text(value, pointer));
};

const flag: Reader = (value, pointer) => {
  const word = text(value, pointer).toLowerCase();
  if (word !== 'true' && word !== 'false') throw new ShapeError(pointer, 'must be true or false');
  return word === 'true';
};

/** As in a plan's file, a time without a zone is UTC, and a bare date is its midnight. */
const time: Reader = (value, pointer) => {
  const written = text(value, pointer);
  const [, date, clock] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d))?$/.exec(written) ?? [];
  return date ? `${date}T${clock ?? '00:00:00'}Z` : written;
};

function listOf(item: Reader): Reader {
  return (value, pointer) => {
    if (!Array.isArray(value)) throw new ShapeError(pointer, 'must be a list, in [ ] or with a - before each item');
    return value.map((one, index) => item(one, pointerTo(pointer, index)));
  };
}

function recordAt(value: unknown, pointer: string): Record<string, unknown> {
  if (!isRecord(value)) throw new ShapeError(pointer, 'must have fields, each written as name: value');
  return value;
}

function mapOf(member: Reader): Reader {
  return (value, pointer) =>
    Object.fromEntries(
      Object.entries(recordAt(value, pointer)).map(([name, one]) => [name, member(one, pointerTo(pointer, name))]),
    );
}

/** Takes the API's type too, so that a field that plans gain fails to compile until the editor knows it. */
function fields<Ours, Theirs>(readers: Record<(keyof Ours | keyof Theirs) & string, Reader>): Reader {
  return (value, pointer) => {
    const record = recordAt(value, pointer);
    const unknown = Object.keys(record).find((name) => !Object.hasOwn(readers, name));
    if (unknown !== undefined) throw new ShapeError(pointerTo(pointer, unknown), 'is not a known field');
    // As in the API, a field that is null is left out.
    const given = Object.entries<Reader>(readers).filter(([name]) => (record[name] ?? undefined) !== undefined);
    return Object.fromEntries(given.map(([name, read]) => [name, read(record[name], pointerTo(pointer, name))]));
  };
}

const texts = listOf(text);

const match = fields<Match, Schemas['Match']>({
  owner: texts,
  user: texts,
  ip: texts,
  method: texts,
  endpoint: texts,
  attrs: mapOf(texts),
  prefix: fields<Prefix, Schemas['Prefix']>({ user: texts, attrs: mapOf(texts) }),
  present: texts,
  absent: texts,
  time: fields<Schedule, Schemas['Schedule']>({ from: time, until: time, days: texts, hours: text, timezone: text }),
});

const rule = fields<Rule, Schemas['Rule']>({
  name: text,
  match,
  except: listOf(match),
  count: match,
  by: texts,
  fold: flag,
  scope: text,
  ipv6_prefix: amount,
  algorithm: text,
  limit: amount,
  period: text,
  burst: amount,
  max_wait: text,
  borrow: flag,
  warmup: text,
  cells: amount,
  timezone: text,
  anchor_day: amount,
  ttl: text,
  min_calls: amount,
  error_ratio: amount,
  slow: text,
  slow_ratio: amount,
  open_for: text,
  probes: amount,
  opens_at: time,
  max_queue: amount,
  unit: text,
  price: listOf(fields<Price, Schemas['Price']>({ match, per: mapOf(amount) })),
  credits: flag,
  overage: amount,
  mode: text,
  sync: text,
  adaptive: fields<Adaptive, Schemas['Adaptive']>({
    min: amount,
    target_latency: text,
    max_cpu: amount,
    max_memory: amount,
  }),
  ban: fields<Ban, Schemas['Ban']>({ after: amount, within: text, for: texts }),
  message: text,
  overrides: listOf(
    fields<Override, Schemas['Override']>({ match, limit: amount, burst: amount, overage: amount, expires_at: time }),
  ),
});

const ignored: Reader = () => undefined;

const plan = fields<Draft, Schemas['Plan']>({
  name: ignored,
  version: ignored,
  updated_at: ignored,
  author: ignored,
  warnings: ignored,
  on_store_failure: text,
  handoff: flag,
  allow: listOf(match),
  deny: listOf(match),
  rules: listOf(rule),
});

/**
 * Gives each value the type of its field, so that the id 007 is text and the limit 10 a number, and puts the
 * fields in the order of the docs. Throws a ShapeError for anything that the form could not show.
 */
export function shaped(value: unknown): Draft {
  return draftOf(plan(value, '') as Partial<Draft>);
}
