import { button, field } from './controls';
import { expect, expectAccessible, test } from './fixtures';
import type { Team } from './team';

async function createKeys(team: Team, count: number) {
  let made = 0;
  const worker = async () => {
    while (made < count) {
      const number = ++made;
      await team.createKey({ name: `key ${number}.`, plan: 'open', owner: `customer-${number}.` });
    }
  };
  await Promise.all(Array.from({ length: 8 }, worker));
}

test('the oldest of 10,000 keys is found on every screen that names keys', async ({ page, team }) => {
  test.slow();
  await team.putPlan('open', [{ name: 'overall', limit: 1000, period: '1d' }]);
  const oldest = await team.createKey({ name: 'needle', plan: 'open', owner: 'first-customer' });
  await createKeys(team, 9999);
  await team.check(oldest.secret);
  const names = page.getByRole('table').locator('td:first-child a');

  await page.goto('/plans');
  await expect(page.getByRole('row', { name: 'open' })).toContainText('10,000');
  await page.goto('/');
  await expect(page.getByRole('list', { name: 'Busiest keys' })).toContainText('needle');
  await page.goto('/decisions');
  await page.getByRole('button', { name: 'Inspect' }).click();
  await expect(page.getByRole('dialog')).toContainText('needle');

  await page.goto('/keys');
  await expect(names).toHaveCount(25);
  await button(page, 'Next').click();
  await expect(page.getByText('Page 2')).toBeVisible();
  await expectAccessible(page);
  await field(page, 'Search keys').fill('needle');
  await expect(names).toHaveText(['needle']);

  await page.goto('/owners');
  await expect(names).toHaveCount(25);
  await expect(page.getByText('Search to find any other')).toBeVisible();
  await field(page, 'Search owners').fill('customer-17.');
  await expect(names).toHaveText(['customer-17.']);
  await names.click();
  await expect(page.getByRole('table', { name: 'Keys' })).toContainText('key 17.');

  await page.goto('/alerts');
  await button(page, 'New alert').click();
  await field(page, 'Name').fill('One key');
  await field(page, 'Find another key').fill('needle');
  await field(page, 'Key').selectOption(oldest.id);
  await button(page, 'Create alert').click();
  await expect(page.getByRole('listitem', { name: 'One key' })).toContainText('key needle');
});
