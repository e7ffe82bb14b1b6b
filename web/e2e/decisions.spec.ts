import type { Page } from '@playwright/test';
import { expect, expectAccessible, test } from './fixtures';
import { markup, type Schemas, type Team } from './team';

const rules: Schemas['Rule'][] = [
  { name: 'per-user', by: ['user'], limit: 2, period: '1d' },
  { name: 'monthly', algorithm: 'calendar', limit: 1000, period: 'month' },
];
const ann = { user: 'ann', ip: '203.0.113.7', method: 'POST', endpoint: '/orders' };
const rows = (page: Page) => page.getByRole('table', { name: 'Decisions' }).locator('tbody tr');
const press = (page: Page, dialog: string, name: string) =>
  page.getByRole('dialog', { name: dialog }).getByRole('button', { name, exact: true }).click();

async function shopKey(team: Team) {
  await team.putPlan('shop', rules);
  return (await team.createKey({ name: 'storefront', plan: 'shop' })).secret;
}

async function inspectRejection(page: Page, team: Team) {
  const secret = await shopKey(team);
  expect(await team.check(secret, ann, 3)).toEqual([200, 200, 429]);
  await page.goto('/decisions?result=rejected');
  await page.getByRole('button', { name: 'Inspect' }).press('Enter');
  await expect(page.getByRole('row', { name: /user=ann/ })).toContainText('2 of 2');
  return secret;
}

test('the log is live, pauses, keeps its filters in the URL and shows markup as text', async ({
  page,
  team,
  clock,
}) => {
  const secret = await shopKey(team);
  await page.clock.install({ time: clock.now() });
  await page.goto('/decisions');
  await expect(page.getByText('No checks in the last 1h')).toBeVisible();
  await team.check(secret, { user: markup }, 3);
  await expect(rows(page)).toHaveCount(3);
  await expect(rows(page).first()).toContainText(markup);
  await expect(rows(page).first()).toContainText('storefront');
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Pause' }).click();
  await team.check(secret, ann);
  await page.clock.runFor(10_000);
  // A round trip, in which a poll that the clock had set off would be answered too.
  await page.evaluate(() => fetch('/v1/decisions').then((answer) => answer.text()));
  await expect(rows(page)).toHaveCount(3);
  await page.getByRole('button', { name: 'Resume' }).click();
  await expect(rows(page)).toHaveCount(4);

  await page.getByLabel('Filter value').fill('ann');
  await page.getByLabel('Filter value').press('Enter');
  await expect(page).toHaveURL(/user=ann/);
  await page.reload();
  await expect(rows(page)).toHaveCount(1);
  await page.getByRole('button', { name: 'Rejected' }).click();
  await page.getByRole('button', { name: 'Clear filters' }).click();
  await expect(rows(page)).toHaveCount(4);
});

test('a reset frees the user and spares the owner’s month', async ({ page, team }) => {
  const secret = await inspectRejection(page, team);
  await expectAccessible(page);
  await press(page, 'Decision', 'Reset');
  await press(page, 'Reset counters', 'Reset counters');
  await expect(page.getByRole('row', { name: /user=ann/ })).toContainText('0 of 2');
  await expect(page.getByRole('row', { name: /monthly/ })).toContainText('2 of 1,000');
  expect(await team.check(secret, ann, 3)).toEqual([200, 200, 429]);
});

test('an override raises one user’s limit until it expires', async ({ page, team }) => {
  const secret = await inspectRejection(page, team);
  for (const limit of ['3', '4']) {
    await press(page, 'Decision', 'Override');
    await expect(page.getByRole('checkbox', { name: 'User ann' })).toBeChecked();
    await page.getByLabel('Limit', { exact: true }).fill(limit);
    await press(page, 'Override a limit', 'Add override');
    await expect(page.getByRole('row', { name: /user=ann/ })).toContainText(`2 of ${limit}`);
  }
  expect(await team.check(secret, ann, 3)).toEqual([200, 200, 429]);
  expect(await team.check(secret, { user: 'bob' }, 3)).toEqual([200, 200, 429]);
  const plan = await team.api<Schemas['Plan']>('GET', '/v1/plans/shop');
  expect(plan.rules?.[0]?.overrides).toEqual([
    { match: { owner: [expect.any(String)], user: ['ann'] }, limit: 4, expires_at: expect.any(String) },
  ]);
});

test('a block denies the user, and does not overwrite a concurrent edit', async ({ page, team, expectStatus }) => {
  expectStatus(412);
  const secret = await inspectRejection(page, team);
  let edited = false;
  await page.route('**/v1/plans/shop', async (route) => {
    if (route.request().method() === 'PUT' && !edited) {
      edited = true;
      await team.api('PUT', '/v1/plans/shop', { rules, deny: [{ user: ['eve'] }] });
    }
    await route.continue();
  });
  await press(page, 'Decision', 'Block');
  await expectAccessible(page);
  await press(page, 'Block', 'Block');
  await expect.poll(() => team.check(secret, ann)).toEqual([403]);
  expect(await team.check(secret, { user: 'eve' })).toEqual([403]);
  expect(await team.check(secret, { ...ann, user: 'bob' })).toEqual([200]);
});

test('a block ends by itself, and a later one never shortens it', async ({ page, team, moveClock }) => {
  const secret = await inspectRejection(page, team);
  for (const length of ['1 hour', '4 hours', '1 hour']) {
    await press(page, 'Decision', 'Block');
    await page.getByLabel('For how long').selectOption(length);
    await press(page, 'Block', 'Block');
    await expect(page.getByRole('dialog', { name: 'Block' })).toHaveCount(0);
  }
  const { deny } = await team.api<Schemas['Plan']>('GET', '/v1/plans/shop');
  expect(deny).toMatchObject([{ user: ['ann'], time: { until: expect.stringMatching(/^2025-03-10T16:0/) } }]);
  expect(await team.check(secret, ann)).toEqual([403]);
  await moveClock('2025-03-10T16:10:00Z');
  expect(await team.check(secret, ann)).toEqual([429]);

  await team.check(secret, { user: 'bob' });
  await (await team.logIn()).useIn(page);
  await page.goto('/decisions?user=bob');
  await page.getByRole('button', { name: 'Inspect' }).click();
  await press(page, 'Decision', 'Block');
  await page.getByLabel('For how long').selectOption('No end');
  await press(page, 'Block', 'Block');
  await expect
    .poll(async () => (await team.api<Schemas['Plan']>('GET', '/v1/plans/shop')).deny)
    .toEqual([{ owner: [expect.any(String)], user: ['bob'] }]);
});

test('a viewer reads counters and cannot act on them', async ({ page, team }) => {
  await (await team.addMember('viewer')).useIn(page);
  await inspectRejection(page, team);
  await expect(page.getByRole('button', { name: /Reset|Override|Block/ })).toHaveCount(0);
});

test('the log says when it is a sample', async ({ page, team }) => {
  const secret = await shopKey(team);
  const checks = Array.from({ length: 1000 }, () => ann);
  await page.request.post('/v1/check/batch', { headers: { Authorization: `Bearer ${secret}` }, data: { checks } });
  await page.goto('/decisions');
  await expect(page.getByText('This log is a sample.').locator('..')).toContainText('of 998 rejected checks');
});

test.describe('with subjects not retained', () => {
  test.use({ settings: { HEADGATE_SUBJECT_RETENTION: 'off' } });

  test('the log and the preview say that they are switched off', async ({ page, team }) => {
    await team.check(await shopKey(team), ann);
    await page.goto('/decisions');
    await expect(page.getByText('The decision log is switched off')).toBeVisible();
    await page.goto('/plans/shop?view=preview');
    await expect(page.getByText('Checks are not being recorded')).toBeVisible();
  });
});
