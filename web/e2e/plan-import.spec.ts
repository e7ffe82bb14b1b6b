import { button, field } from './controls';
import { rule, stored } from './editor';
import { expect, expectAccessible, test } from './fixtures';

const site = `limit_req_zone $http_x_api_key zone=api:10m rate=10r/s;
server {
  location /api/ { limit_req zone=api burst=5 nodelay; }
  include <b>extra</b>.conf;
}`;

test.beforeEach(async ({ page, team }) => {
  await team.putPlan('other', []);
  await page.goto('/plans');
  await button(page, 'New plan').click();
  await page.getByRole('radio', { name: 'Another limiter' }).check();
});

test('a chosen file shows its notes before it becomes a plan', async ({ page, team }) => {
  const buffer = Buffer.from(`\ufeff${site}`, 'utf16le');
  await field(page, 'File').setInputFiles({ name: 'Shop.conf', mimeType: 'text/plain', buffer });
  await expect(field(page, 'Or paste its text')).toHaveValue(site);
  await button(page, 'Read the file').click();
  const imported = page.getByRole('region', { name: 'Imported plan' });
  await expect(imported).toContainText('Line 4: the include <b>extra</b>.conf is not read');
  await expect(imported.getByRole('list', { name: 'Each check must send' })).toContainText('attr.http_x_api_key');
  await expect(imported.getByRole('list', { name: 'Rules' })).toContainText('bursts of 6 · /api/**');
  await expectAccessible(page);
  await expect(stored(team, 'shop')).rejects.toThrow('404');

  await button(page, 'Create plan').click();
  await expect(rule(page, 'api')).toContainText('10 a second');
  expect(await stored(team, 'shop')).toMatchObject({ rules: [{ match: { endpoint: ['/api/**'] }, burst: 6 }] });
});

test('pasted text is read again after each change, and an error keeps it', async ({ page, team, expectStatus }) => {
  expectStatus(400);
  const text = field(page, 'Or paste its text');
  await button(page, 'Read the file').click();
  await expect(text).toHaveAccessibleDescription('Choose a file, or paste its text.');
  await text.fill('[{"resource": "pay", "count": 3}]');
  await field(page, 'Format').selectOption('Kong');
  await button(page, 'Read the file').click();
  await expect(text).toHaveAccessibleDescription(/found no Kong rate-limiting/);

  await field(page, 'Format').selectOption('Sentinel');
  await button(page, 'Read the file').click();
  await expect(page.getByRole('list', { name: 'Rules' })).toContainText('pay 3');
  await text.fill('[{"resource": "pay", "count": 4}]');
  await button(page, 'Read the file').click();
  await field(page, 'Name').fill('payments');
  await button(page, 'Create plan').click();
  await expect(rule(page, 'pay')).toBeVisible();
  expect(await stored(team, 'payments')).toMatchObject({ rules: [{ limit: 4 }] });
});
