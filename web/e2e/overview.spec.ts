import { gzipSync } from 'node:zlib';
import type { Page } from '@playwright/test';
import { expect, expectAccessible, test } from './fixtures';
import { markup, type Team } from './team';

async function sendTraffic(team: Team) {
  await team.putPlan('free', [{ name: 'per-user', by: ['user'], limit: 2, period: '1h' }]);
  await team.putPlan('pro', [{ name: 'overall', limit: 100, period: '1h' }]);
  const free = await team.createKey({ name: markup, plan: 'free' });
  const pro = await team.createKey({ name: 'Shop', plan: 'pro' });
  await team.check(free.secret, { user: markup }, 5);
  await team.check(pro.secret, {}, 3);
  return pro;
}

const figure = (page: Page, name: string) => page.getByRole('group', { name, exact: true }).locator('strong');

test('figures refresh by themselves, and filters live in the URL', async ({ page, team }) => {
  const pro = await sendTraffic(team);
  await page.goto('/?range=5m');
  await expect(figure(page, 'Checks')).toHaveText('8');
  await team.check(pro.secret);
  await expect(figure(page, 'Checks')).toHaveText('9');

  await page.getByLabel('Plan', { exact: true }).selectOption('free');
  await page.getByRole('button', { name: '24h' }).click();
  await page.reload();
  await expect(page).toHaveURL('/?range=24h&plan=free');
  await expect(figure(page, 'Reject rate')).toHaveText('60%');

  await page.getByLabel('Owner').fill('nobody');
  await page.getByRole('button', { name: 'Clear filters' }).click();
  await page.getByRole('list', { name: 'Busiest keys' }).getByRole('link', { name: 'Shop' }).click();
  await expect(figure(page, 'Checks')).toHaveText('4');
  await page.getByRole('button', { name: 'Remove filter Key: Shop' }).click();
  await expect(figure(page, 'Checks')).toHaveText('9');
});

test('markup shows as text, in both themes and at both widths', async ({ page, team }) => {
  await sendTraffic(team);
  await page.goto('/?range=5m');
  await expect(page.getByRole('list', { name: 'Busiest keys' })).toContainText(markup);
  await expect(page.getByRole('list', { name: 'Most rejected subjects' })).toContainText(markup);
  await expect(page.getByRole('list', { name: 'Most rejecting rules' })).toContainText('per-user');
  await expectAccessible(page);

  await page.setViewportSize({ width: 390, height: 844 });
  await page.getByRole('button', { name: 'Menu' }).click();
  await page.getByRole('button', { name: 'Dark theme' }).click();
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
  await expectAccessible(page);
});

test('a range that the API refuses is explained', async ({ page, team, expectStatus }) => {
  expectStatus(400);
  await sendTraffic(team);
  await page.goto('/?from=yesterday');
  await expect(page.getByRole('alert').first()).toContainText(/from/i);
  await page.getByRole('button', { name: 'Remove filter yesterday' }).click();
  await expect(figure(page, 'Checks')).toHaveText('8');
});

test('the first load takes under 150 KB of gzipped script', async ({ page, team }) => {
  await sendTraffic(team);
  await page.goto('/?range=5m');
  await expect(page.locator('canvas')).toBeVisible();
  const urls = await page.evaluate(() =>
    performance
      .getEntriesByType('resource')
      .filter(({ name }) => name.endsWith('.js'))
      .map(({ name }) => name),
  );
  const scripts = await Promise.all(urls.map(async (url) => (await page.request.get(url)).body()));
  const gzipped = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0);
  expect(scripts.length).toBeGreaterThan(1);
  expect(gzipped).toBeLessThan(150_000);
});
