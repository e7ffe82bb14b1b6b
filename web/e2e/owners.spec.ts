import { expect, expectAccessible, test } from './fixtures';
import type { Schemas } from './team';

const monthly = (limit: number): Schemas['Rule'][] => [
  { name: 'monthly', algorithm: 'calendar', limit, period: 'month' },
];

test('an owner gets a deal, a billing day and another plan', async ({ page, team }) => {
  const owner = '<b>a/b</b> 100% & co?';
  await team.putPlan('free', monthly(2));
  await team.putPlan('pro', monthly(3));
  const key = await team.createKey({ name: 'theirs', plan: 'free', owner });
  expect(await team.check(key.secret, {}, 3)).toEqual([200, 200, 429]);
  await page.goto('/owners');
  await page.getByRole('link', { name: owner }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(owner);
  const counters = page.getByRole('table', { name: 'Counters' });
  await expect(counters).toContainText('2 of 2');
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Edit terms' }).click();
  const limit = page.getByLabel('Limit', { exact: true });
  await page.getByLabel('Plan', { exact: true }).selectOption('pro');
  await page.getByLabel('Billing day').selectOption('17');
  await limit.fill('1.5');
  await limit.press('Enter');
  await expect(limit).toHaveAccessibleDescription(/whole number/);
  await expectAccessible(page);
  await limit.fill('5,000');
  await limit.press('Enter');
  await expect(counters).toContainText('2 of 5,000');
  expect(await team.check(key.secret)).toEqual([200]);
  expect(await team.api('GET', `/v1/owners/${encodeURIComponent(owner)}`)).toMatchObject({
    plan: 'pro',
    anchor_day: 17,
    limits: { monthly: { limit: 5000 } },
  });

  await page.getByRole('button', { name: 'Remove terms' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Remove terms' }).click();
  await expect(counters).toContainText('3 of 3');
});

test('a viewer sees owners from terms, keys and usage, and cannot change them', async ({ page, team }) => {
  await team.putPlan('free', monthly(10));
  await team.api('PUT', '/v1/owners/with-terms', { anchor_day: 3 });
  await team.createKey({ name: 'idle', plan: 'free', owner: 'with-key' });
  await team.createKey({ name: 'nobody’s', plan: 'free' });
  const gone = await team.createKey({ name: 'gone', plan: 'free', owner: 'with-usage' });
  await team.check(gone.secret);
  await team.api('DELETE', `/v1/keys/${gone.id}`);
  await expect.poll(() => team.api('GET', '/v1/usage')).toMatchObject({ checks: 1 });
  await (await team.addMember('viewer')).useIn(page);

  await page.goto('/owners');
  const names = page.getByRole('table').getByRole('link');
  await expect(names).toHaveText(['with-usage', 'with-key', 'with-terms']);
  await expect(page.getByRole('button', { name: 'New owner' })).toHaveCount(0);
  await expectAccessible(page);
  await page.getByLabel('Search owners').fill('KEY');
  await expect(names).toHaveText(['with-key']);
  await names.click();
  await expect(page.getByRole('table', { name: 'Counters' })).toContainText('0 of 10');
  await expect(page.getByRole('button', { name: /terms|Reset|New key/ })).toHaveCount(0);
});
