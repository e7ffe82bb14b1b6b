import { expect, test } from '@playwright/test';
import { amountOf } from '../src/lib/typed';
import { algorithms, withAlgorithm } from '../src/plans/model/algorithms';
import { type Draft, type Price, type Rule } from '../src/plans/model/draft';
import { merge } from '../src/plans/model/merge';
import { ruleSentence } from '../src/plans/model/sentences';
import { read, write } from '../src/plans/model/text';
import { startHeadgate } from './server';
import { Team } from './team';

const plan = (...rules: Rule[]): Draft => ({ rules });
const [a, b, c] = [
  { name: 'a', limit: 1 },
  { name: 'b', limit: 2 },
  { name: 'c', limit: 3 },
];

test('a merge keeps a new order, a new rule and both sides of a list', () => {
  const mine = { ...plan(b, a), deny: [{ user: ['x'] }] };
  const theirs = { ...plan({ ...a, limit: 9 }, c, b), deny: [{ user: ['y'] }] };
  expect(merge({ base: plan(a, b), mine, theirs })).toEqual({
    draft: { ...plan(b, { ...a, limit: 9 }, c), deny: [{ user: ['x'] }, { user: ['y'] }] },
    clashes: [],
  });
});

test('a rule that one side removed and the other edited is a clash', () => {
  const versions = { base: plan(a), mine: plan(), theirs: plan({ ...a, limit: 9 }) };
  const { draft, clashes } = merge(versions);
  expect(draft).toEqual(plan());
  expect(clashes).toMatchObject([{ place: 'a', mine: undefined }]);
  expect(merge(versions, { [clashes[0]!.id]: 'theirs' }).draft).toEqual(versions.theirs);
});

test('prices merge by their match, and two changes of one weight clash', () => {
  const priced = (...price: Price[]) => plan({ ...a, price });
  const search = { match: { endpoint: ['/search'] }, per: { cost: 500 } };
  const [base, mine] = [priced({ per: { input: 1, output: 2 } }), priced(search, { per: { input: 3, output: 2 } })];
  expect(merge({ base, mine, theirs: priced({ per: { input: 1, output: 9 } }) })).toEqual({
    draft: priced(search, { per: { input: 3, output: 9 } }),
    clashes: [],
  });
  expect(merge({ base, mine, theirs: priced({ per: { input: 4, output: 2 } }) }).clashes).toMatchObject([
    { place: 'a › price › all checks › per › input', mine: 3, theirs: 4 },
  ]);
});

test('a rule reads as a sentence', () => {
  const sentences: [Rule, string][] = [
    [{ limit: 10, period: '1s', by: ['user'], burst: 20 }, '10 a second per user, bursts of 20'],
    [
      { algorithm: 'sliding_log', limit: 5, period: '15m', by: ['ip'] },
      '5 every 15 minutes per IP address, in a rolling window',
    ],
    [{ algorithm: 'calendar', limit: 1e7, period: 'month', unit: 'tokens' }, '10,000,000 tokens a month'],
    [{ algorithm: 'concurrency', limit: 5 }, '5 at once'],
    [
      { algorithm: 'breaker', period: '10s', slow: '800ms', slow_ratio: 0.07 },
      'Opens for 30 seconds when 7% take over 800 milliseconds, of at least 10 calls in 10 seconds, closes after 1 good probe',
    ],
    [{ algorithm: 'waiting_room', limit: 0 }, '0 visitors at once, each until idle for 5 minutes, the rest in a queue'],
    [{ limit: 0, period: '1s', ban: { for: ['1h'] } }, 'Rejects every check; bans for 1 hour at the first rejection'],
    [{ algorithm: 'calendar', limit: 0, period: 'month', credits: true }, '0 a month, then the owner’s credit'],
    [
      { limit: 9, period: '1s', price: [{ match: { attrs: { model: ['large'] } }, per: { input: 3, output: 15 } }] },
      '9 a second; charging 3 per input + 15 per output for model large',
    ],
  ];
  for (const [rule, sentence] of sentences) expect(ruleSentence(rule)).toBe(sentence);
});

test('a number is read as people type it, and never guessed', () => {
  expect([' 1,000 ', '1 000', '1e6', '.8', '1,5', '0,800', '10k', ''].map(amountOf)).toEqual([
    1000,
    1000,
    1e6,
    0.8,
    '1,5',
    '0,800',
    '10k',
    undefined,
  ]);
});

test('text reads back as the draft that it was written from', () => {
  const match = {
    user: ['007', 'null', '~', 'a, b', '#1', '1e3'],
    endpoint: ['/orders/{id}'],
    attrs: { match: ['true'] },
  };
  const draft = plan({
    ...a,
    match,
    borrow: false,
    price: [{ match, per: { input: 3, '007': 0, name: 1 } }, { per: { cost: 500 } }],
    credits: true,
    overage: 0,
    overrides: [{ match, limit: 0, overage: 5, expires_at: '2027-06-01T00:00:00Z' }],
  });
  for (const format of ['yaml', 'json'] as const) expect(read('free', write('free', draft, format))).toEqual({ draft });
});

const guarded: Draft = {
  handoff: true,
  deny: [{ user: ['x'], time: { until: '2027-06-01T00:00:00Z' } }],
  rules: [
    { ...a, ban: { after: 3, within: '1m', for: ['1m', '1m', '1h'] } },
    {
      name: 'pay',
      algorithm: 'breaker',
      period: '10s',
      ttl: '5s',
      min_calls: 20,
      error_ratio: 0.125,
      slow: '800ms',
      slow_ratio: 1,
      open_for: '30s',
      probes: 3,
    },
    {
      name: 'sale',
      match: {
        time: { from: '2027-01-01T10:00:00+01:00', days: ['sat'], hours: '22:00-06:00', timezone: 'Asia/Tokyo' },
      },
      algorithm: 'waiting_room',
      limit: 500,
      opens_at: '2027-06-01T10:00:00Z',
      max_queue: 9,
    },
  ],
};

test('bans, breakers, rooms, schedules and hand-off survive text and a merge', () => {
  for (const format of ['yaml', 'json'] as const)
    expect(read('free', write('free', guarded, format))).toEqual({ draft: guarded });

  const base = plan({ ...a, ban: { after: 3, for: ['1m'] } });
  const { draft, clashes } = merge({ base, mine: guarded, theirs: plan({ ...a, ban: { after: 5, for: ['1m'] } }) });
  expect(clashes).toEqual([]);
  expect(draft).toEqual({
    ...guarded,
    rules: [{ ...a, ban: { ...guarded.rules[0]!.ban, after: 5 } }, ...guarded.rules.slice(1)],
  });
});

test('YAML is read as in a plan’s file', () => {
  const text = 'rules:\n  - &a {name: a, limit: 1}\n  - {<<: *a, name: b, overrides: [{expires_at: 2027-06-01}]}';
  expect(read('free', text)).toEqual({
    draft: plan(a, { ...a, name: 'b', overrides: [{ expires_at: '2027-06-01T00:00:00Z' }] }),
  });
  for (const mistake of ['rules: []\ndeny:\n  # - user: [x]', 'rules: []\nname: other', 'rules: []\nrules: []']) {
    expect(read('free', mistake)).toMatchObject({ error: { line: 2 } });
  }
});

test('a change from any algorithm to any other leaves a rule that the server accepts', async () => {
  const start: Rule = {
    limit: 100,
    period: '1s',
    burst: 5,
    borrow: true,
    unit: 'tokens',
    price: [{ per: { cost: 2 } }],
    credits: true,
    overage: 5,
    ban: { for: ['1m'] },
    overrides: [{ match: { user: ['x'] }, limit: 200, burst: 2, overage: 9 }],
  };
  const plans = algorithms.map((from) =>
    algorithms.map((to) => ({
      ...withAlgorithm(withAlgorithm(start, from.name), to.name),
      name: `${from.name}-${to.name}`,
    })),
  );
  const server = await startHeadgate();
  try {
    const team = await Team.signUp(server.url);
    for (const [index, rules] of plans.entries()) {
      expect(await team.api('PUT', `/v1/plans/from-${index}`, { rules })).toMatchObject({ version: 1 });
    }
  } finally {
    await server.stop();
  }
});
