import { button, field } from './controls';
import { openRule, perUser, save, tab } from './editor';
import { expect, test } from './fixtures';

test.use({ nodes: 2 });

test('the main flows work on two nodes with PostgreSQL and Redis', async ({ page, team }) => {
  await team.putPlan('free', [perUser, { name: 'per-org', by: ['attr.org'], limit: 1000, period: '1h' }]);
  await page.goto('/owners/acme');
  await button(page, 'New key').click();
  await field(page, 'Name').fill('theirs');
  await field(page, 'Plan').selectOption('free');
  await button(page, 'Create key').click();
  const secret = await page.getByRole('group', { name: 'Secret' }).locator('pre').innerText();
  const other = await team.createKey({ name: 'other', plan: 'free', owner: 'globex' });
  const check = { user: '42', attrs: { org: 'x' } };
  expect(await team.check(secret, check, 3)).toEqual([200, 200, 429]);

  await page.goto('/decisions?result=rejected');
  await page.getByRole('table').getByRole('button').first().click();
  await button(page, 'Reset').click();
  await expect(page.getByRole('checkbox', { name: /^per-user/ })).toBeChecked();
  await expect(page.getByRole('checkbox', { name: /^per-org/ })).not.toBeChecked();
  await button(page, 'Reset counters').click();
  const counters = page.getByRole('table', { name: 'Counters' });
  await expect(counters).toContainText('0 of 2');
  await expect(counters).toContainText('2 of 1,000');
  await button(page, 'Override').click();
  await field(page, 'Limit').fill('50');
  await button(page, 'Add override').click();
  await expect(counters).toContainText('0 of 50');
  expect(await team.check(other.secret, check, 3)).toEqual([200, 200, 429]);

  await page.goto('/plans/free');
  await openRule(page, 'per-user');
  await field(page, 'Limit').fill('3');
  await tab(page, 'Preview').click();
  await expect(page.getByRole('group', { name: 'Rejected by the draft' })).toBeVisible();
  await save(page, 3);
  await page.goto('/');
  await expect(page.getByRole('group', { name: 'Rejected', exact: true })).toContainText('2');
  await expect(page.getByRole('list', { name: 'Busiest keys' })).toContainText('theirs');
});
