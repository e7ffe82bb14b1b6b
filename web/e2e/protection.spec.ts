import type { Page } from '@playwright/test';
import { button, field } from './controls';
import { openSection, perUser, rule, save, stored } from './editor';
import { expect, expectAccessible, test } from './fixtures';
import { markup, type Schemas } from './team';

const playgroundOf = (page: Page) => page.getByRole('complementary', { name: 'Playground' });

async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

test('a ban is set in the form, shows wherever its subject does, and is lifted', async ({ page, team }) => {
  await team.putPlan('free', [perUser]);
  const { secret } = await team.createKey({ name: 'app', plan: 'free' });
  await page.goto('/plans/free');
  await openSection(page, 'Ban');
  await page.getByLabel('Ban a subject').check();
  await fill(page, { Rejections: '2', 'Ban lengths': '10m, 1h' });
  await page.keyboard.press('Enter');
  await expect(rule(page, 'per-user')).toContainText(
    'bans for 10 minutes, then 10 minutes, then 1 hour, after 2 rejections in 1 minute',
  );
  await expectAccessible(page);
  await save(page, 2);
  for (const user of [markup, 'bob']) await team.check(secret, { user }, 5);

  await page.goto('/');
  await expect(page.getByRole('link', { name: '2 during a ban' })).toBeVisible();
  await page.getByRole('link', { name: '2 during a ban' }).click();
  await page.getByRole('button', { name: 'Inspect' }).first().click();
  await expect(page.getByRole('table', { name: 'Counters' })).toContainText('Banned ends in 10 minutes');
  await page.getByRole('dialog').getByRole('link', { name: 'Bans' }).click();
  const bans = page.getByRole('table', { name: 'Bans' }).locator('tbody tr');
  await expect(bans).toHaveCount(2);
  await field(page, 'Search bans').fill('onerror');
  await expect(bans).toHaveText([/user=.*<img src=x/]);
  await bans.getByRole('button', { name: 'Lift' }).click();
  await button(page, 'Lift ban').click();
  await expect(page.getByText('No bans match')).toBeVisible();
  expect([await team.check(secret, { user: markup }), await team.check(secret, { user: 'bob' })]).toEqual([
    [200],
    [429],
  ]);
});

test('a breaker is tried in the playground, and its opening is an incident', async ({ page, team }) => {
  await team.putPlan('free', [{ name: 'pay', limit: 5, period: '1m' }]);
  const { secret } = await team.createKey({ name: 'app', plan: 'free', owner: 'acme' });
  await page.goto('/plans/free');
  await field(page, 'Algorithm').selectOption('breaker');
  await expect(field(page, 'Limit')).toHaveCount(0);
  await fill(page, { 'Minimum calls': '2', Repeat: '7', 'Gap (ms)': '10000', 'Failing checks': '2' });
  await page.keyboard.press('Enter');
  await expect(playgroundOf(page)).toContainText('The breaker pay is open. A probe would pass after 20 seconds.');
  await expect(field(page, 'Explain').getByRole('option')).toHaveText([
    'Checks 1–2: Allowed',
    'Checks 3–4: Circuit open',
    'Check 5: Allowed as a probe',
    'Checks 6–7: Allowed',
  ]);
  await expectAccessible(page);
  await field(page, 'Open for').fill('1h');
  await save(page, 2);

  await page.goto('/alerts');
  await button(page, 'New alert').click();
  await field(page, 'Name').fill('Backend down');
  await button(page, 'Breakers').click();
  await button(page, 'Create alert').click();
  await expect(page.getByRole('listitem', { name: 'Backend down' })).toContainText('A circuit breaker opens');
  const headers = { Authorization: `Bearer ${secret}` };
  for (let call = 0; call < 2; call++) {
    const { ticket } = (await (
      await page.request.post('/v1/check', { headers, data: {} })
    ).json()) as Schemas['Decision'];
    await page.request.post('/v1/settle', { headers, data: { ticket, failed: true } });
  }
  expect(await team.check(secret)).toEqual([429]);
  await page.getByRole('listitem', { name: 'Backend down' }).getByRole('link', { name: 'View incident' }).click();
  await expect(page.getByRole('heading', { name: 'Circuit breaker' })).toBeVisible();
  await page.getByRole('link', { name: 'acme' }).click();
  await expect(page.getByRole('table', { name: 'Counters' })).toContainText('Open');
  await button(page, 'Reset').click();
  await page.getByLabel('closes the breaker').check();
  await button(page, 'Reset counters').click();
  await expect(page.getByRole('table', { name: 'Counters' })).toContainText('Closed');
  await page.goto('/alerts/incidents');
  await expect(page.getByRole('row', { name: 'The breaker pay of free opened' })).toContainText('Resolved');
});

test('a waiting room with a schedule queues visitors, until one leaves', async ({ page, team, expectStatus }) => {
  expectStatus(400);
  await team.putPlan('free', [{ name: 'sale', limit: 1, period: '1m' }]);
  await page.goto('/plans/free');
  await field(page, 'Algorithm').selectOption('waiting_room');
  await fill(page, { Visitors: '3', Repeat: '6', 'Leave after check': '4' });
  await page.keyboard.press('Enter');
  await expect(playgroundOf(page)).toContainText('The visitor is number 1 in the queue of sale.');
  await field(page, 'Explain').selectOption('Checks 4–5: Allowed');
  await expect(playgroundOf(page)).toContainText('Check 4 is allowed.');

  await openSection(page, 'Applies to');
  await button(page, 'Time').click();
  for (const day of ['Sun', 'Fri', 'Sat']) await field(page, day).check();
  await fill(page, { Hours: 'evenings', 'Time zone': 'Asia/Tokyo' });
  await button(page, 'Save').click();
  await expect(field(page, 'Hours')).toHaveAttribute('aria-invalid', 'true');
  await field(page, 'Hours').fill('22:00-06:00');
  await expect(rule(page, 'sale')).toContainText('Fri to Sun 22:00-06:00 Asia/Tokyo time');
  await button(page, 'Send check').click();
  await expect(playgroundOf(page)).toContainText('6 allowed, 0 rejected');
  await field(page, 'Sent at').fill('2025-03-14T14:00');
  await button(page, 'Send check').click();
  await expect(playgroundOf(page)).toContainText('3 allowed, 3 rejected');
  await expectAccessible(page);
  await save(page, 2);
  expect((await stored(team)).rules).toEqual([
    {
      name: 'sale',
      algorithm: 'waiting_room',
      limit: 1,
      match: { time: { days: ['fri', 'sat', 'sun'], hours: '22:00-06:00', timezone: 'Asia/Tokyo' } },
    },
  ]);

  const { secret } = await team.createKey({ name: 'app', plan: 'free', owner: 'acme' });
  await team.putPlan('free', [{ name: 'sale', algorithm: 'waiting_room', limit: 1 }]);
  for (const user of ['ann', 'bob', 'cy']) await team.check(secret, { user });
  await page.goto('/owners/acme');
  await expect(page.getByRole('table', { name: 'Counters' })).toContainText(/1 of 1 inside\s*2 waiting/);
});
