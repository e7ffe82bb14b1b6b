import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, expectAccessible, test } from './fixtures';
import { freshEmail, password } from './team';

test('sign-up leads to a plan, a key, checks and their chart', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('link', { name: 'Create a team' }).click();
  await page.getByLabel('Team name').fill('Acme');
  await page.getByLabel('Email').fill(freshEmail());
  await page.getByLabel('Password').fill(password);
  await expectAccessible(page);
  await page.keyboard.press('Enter');

  await expect(page.getByRole('radio', { name: 'Try it out' })).toBeChecked();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Use this plan' }).click();
  await page.getByRole('button', { name: 'Create key' }).click();
  await expect(page.getByText('Waiting for your first check')).toBeVisible();

  const command = await page.getByRole('group', { name: 'Command' }).locator('pre').innerText();
  const run = async () => (await promisify(exec)(command, { env: { PATH: process.env.PATH } })).stdout;
  for (let sent = 0; sent < 5; sent++) expect(JSON.parse(await run())).toMatchObject({ allowed: true });
  expect(JSON.parse(await run())).toMatchObject({ allowed: false });
  await expect(page.getByText('5 allowed and 1 rejected')).toBeVisible();
  await expectAccessible(page);

  await page.getByRole('link', { name: 'Go to the overview' }).click();
  await expect(page.getByRole('list', { name: 'Busiest keys' })).toContainText('First key');
  await expect(page.getByRole('img', { name: '5 allowed, 1 rejected' }).locator('canvas')).toBeVisible();
  await expect(page.getByRole('group', { name: 'Reject rate' })).toContainText('16.7%');
});

test('a team without keys is led to the first run, which keeps an existing plan', async ({ page, team }) => {
  await team.putPlan('standard', [{ name: 'mine', limit: 1, period: '1h' }]);
  await page.goto('/');
  await page.getByRole('link', { name: 'Get started' }).click();
  await page.getByRole('radio', { name: 'Standard API' }).check();
  await page.getByRole('button', { name: 'Use this plan' }).click();
  await page.getByRole('button', { name: 'Create key' }).click();
  await page.getByRole('button', { name: 'Send it from here' }).click();
  await expect(page.getByText('1 allowed and 0 rejected')).toBeVisible();
  const burst = await page.getByRole('group', { name: 'A burst of checks' }).locator('pre').innerText();
  expect((await promisify(exec)(burst, { env: { PATH: process.env.PATH } })).stdout).toBe('429 '.repeat(200));
  expect(await team.api('GET', '/v1/plans/standard')).toMatchObject({ version: 1, rules: [{ name: 'mine' }] });
});
