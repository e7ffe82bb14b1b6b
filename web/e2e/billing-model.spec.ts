import { expect, test } from '@playwright/test';
import { cycleOf, forecastOf } from '../src/billing/cycle';
import { bodyOf } from '../src/keys/draft';
import type { Schemas } from './team';

const day = (number: number) => Date.UTC(2025, 3, number);

/** In April, which has 30 days. */
const counter = (figures: Partial<Schemas['RuleStanding']>): Schemas['RuleStanding'] => ({
  name: 'spend',
  limit: 100,
  used: 0,
  remaining: 0,
  started_at: '2025-04-01T00:00:00Z',
  resets_at: '2025-05-01T00:00:00Z',
  ...figures,
});

test('a cycle’s spent credit is what the limit and overage have not met', () => {
  expect(cycleOf(counter({ used: 150, included: 100, overage: 20, overage_limit: 10, credits: 7 }))).toMatchObject({
    spent: { included: 100, credits: 30, overage: 20 },
    left: { included: 0, credits: 7, overage: 0 },
  });
  for (const unbilled of [{ by: ['user'] }, { scope: 'tenant' as const }, { started_at: undefined }]) {
    expect(cycleOf(counter(unbilled))).toBeUndefined();
  }
});

test('a forecast carries the pace on, through credit and overage', () => {
  const cycle = (overage_limit: number) => cycleOf(counter({ used: 60, included: 60, credits: 20, overage_limit }))!;
  expect(forecastOf(cycle(500), day(11))).toEqual({ used: 180, overage: 60 });
  expect(forecastOf(cycle(30), day(11))).toEqual({ used: 180, overage: 30, runsOutAt: day(26) });
  expect(forecastOf(cycle(30), day(3))).toBeUndefined();
  expect(forecastOf(cycleOf(counter({}))!, day(11))).toBeUndefined();
});

test('a key’s emptied options are removed, and its metadata is never rounded', () => {
  expect(bodyOf({ attrs: ' ', allowed_ips: '', meta: '' })).toEqual({ attrs: null, allowed_ips: null, meta: null });
  expect(bodyOf({ attrs: 'a = b=c\n\nd=1' })).toEqual({ attrs: { a: 'b=c', d: '1' } });
  expect(() => bodyOf({ meta: '{"id": 12345678901234567890}' })).toThrow(/in quotes/);
});
