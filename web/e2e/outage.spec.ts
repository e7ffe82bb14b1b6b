import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { field } from './controls';
import { openSection, perUser, save } from './editor';
import { test as base, expect, expectAccessible } from './fixtures';

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  settings: async ({}, use) => {
    const deadRedis = createServer((connection) => connection.destroy());
    await once(deadRedis.listen(0, '127.0.0.1'), 'listening');
    await use({ HEADGATE_REDIS_URL: `redis://127.0.0.1:${(deadRedis.address() as AddressInfo).port}` });
    deadRedis.close();
  },
});

test('checks obey the outage policy, and the overview leads to those it refused', async ({ page, team }) => {
  await team.putPlan('free', [{ ...perUser, limit: 10_000 }]);
  const { secret } = await team.createKey({ name: 'app', plan: 'free' });
  expect(await team.check(secret, { user: 'ann' })).toEqual([200]);
  await page.goto('/plans/free');
  await openSection(page, 'If Redis is down');
  await field(page, 'While the counter store does not answer').selectOption('deny');
  await save(page, 2);
  await expect.poll(() => team.check(secret, { user: 'ann' })).toEqual([503]);

  await page.goto('/?range=5m');
  await expect(page.getByText('The counter store could not be reached')).toContainText('1 got a 503');
  await expect(page.getByRole('list', { name: 'Busiest keys' })).toContainText('app');
  await expectAccessible(page);
  await page.getByRole('link', { name: '1 got a 503' }).click();
  await expect(page.getByRole('row', { name: /ann/ })).toContainText('Store down');
  await page.getByRole('button', { name: 'Inspect' }).click();
  await expect(page.getByRole('dialog')).toContainText('the plan’s outage policy refused this check');
});
