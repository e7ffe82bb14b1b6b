import { button, field } from './controls';
import { perUser } from './editor';
import { expect, test } from './fixtures';

test('a zoom, its links and the CSV keep to their span', async ({ page, team, moveClock }) => {
  await team.putPlan('free', [{ ...perUser, limit: 0 }]);
  const reject = async (name: string, checks: number) => {
    await team.check((await team.createKey({ name, plan: 'free' })).secret, { user: name });
    await expect.poll(() => team.api('GET', '/v1/usage')).toMatchObject({ checks });
  };
  await reject('early', 1);
  await page.goto('/?range=5m');
  await moveClock('2025-03-10T12:10:00Z');
  await reject('late', 2);
  const csv = page.waitForRequest(/export/);
  await button(page, 'CSV').click();
  expect((await csv).url()).toMatch(/from=2025-03-10T12%3A0[56]/);

  await page.goto('/?from=2025-03-10T12:00:00.000Z&to=2025-03-10T12:10:00.000Z');
  await expect(page.getByRole('list', { name: 'Busiest keys' }).getByRole('listitem')).toHaveText([/early/]);
  await expect(page.getByRole('list', { name: 'Most rejected subjects' }).getByRole('listitem')).toHaveText([/early/]);
  await moveClock('2025-03-10T20:00:00Z');
  await page.reload();
  await expect(button(page, 'Widen to that span').first()).toBeVisible();
  await expect(page.getByText('late', { exact: true })).toHaveCount(0);
  await page.getByRole('link', { name: 'View decisions' }).click();
  await expect(page).toHaveURL(/from=2025-03-10T12%3A00.*to=2025-03-10T12%3A10/);
});

test('a month ends on screen', async ({ page, team, moveClock }) => {
  await moveClock('2025-03-31T23:50:00Z');
  await team.logIn();
  await team.useIn(page);
  await team.putPlan('free', [
    { name: 'search', match: { endpoint: ['/search'] }, algorithm: 'calendar', limit: 5, period: 'month' },
  ]);
  const { secret } = await team.createKey({ name: 'k', plan: 'free', owner: 'acme' });
  await team.check(secret, { endpoint: '/search' }, 3);
  await page.goto('/owners/acme');
  const log = await page.context().newPage();
  await log.goto('/decisions');
  await expect(log.locator('time').first()).toHaveText(/^11:5/);
  await button(log, 'Pause').click();
  await expect(page.getByRole('table', { name: 'Counters' })).toContainText('3 of 5');

  await moveClock('2025-04-01T00:00:00Z');
  await expect(page.getByRole('table', { name: 'Counters' })).toContainText('0 of 5');
  await expect(log.locator('time').first()).toContainText('Mar 31');
});

test('an alert that tells nobody is offered all channels, and a test result goes with its address', async ({
  page,
  team,
}) => {
  const { items } = await team.api<{ items: { id: string }[] }>('GET', '/v1/alerts');
  await team.api('PATCH', `/v1/alerts/${items[0]!.id}`, { channels: [] });
  await team.api('POST', '/v1/channels', { name: 'chat', type: 'slack', url: `${team.url}/v1/nowhere` });
  await page.goto('/alerts/channels');
  await button(page, 'Send to all channels').click();
  await expect(page.getByText('Used by High reject rate')).toBeVisible();
  await button(page, 'Send test').click();
  await expect(page.getByText('Not delivered.')).toBeVisible();
  await button(page, 'Edit').click();
  await field(page, 'Incoming webhook URL').fill(`${team.url}/v1/elsewhere`);
  await button(page, 'Save').click();
  await expect(page.getByText('Not delivered.')).toHaveCount(0);
});
