import { exec } from 'node:child_process';
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import type { Page } from '@playwright/test';
import { button, field } from './controls';
import { expect, expectAccessible, test } from './fixtures';
import { markup } from './team';

const roomy = [{ name: 'overall', limit: 1000, period: '1s' }];
const submit = (page: Page, name: string) =>
  page.getByRole('dialog').getByRole('button', { name, exact: true }).click();

async function takeSecret(page: Page): Promise<string> {
  const secret = await page.getByRole('group', { name: 'Secret' }).locator('pre').innerText();
  await expect(page.getByRole('group', { name: 'A check with curl' })).toContainText(`Bearer ${secret}`);
  await submit(page, 'Done');
  await expect(page.locator('body')).not.toContainText(secret);
  return secret;
}

test('a key is created, moved to another plan, rotated and revoked', async ({ page, team }) => {
  await team.putPlan('open', roomy);
  await team.putPlan('shut', [{ name: 'nothing', limit: 0, period: '1s' }]);
  const answers = (secret: string, status: number) => expect.poll(() => team.check(secret)).toEqual([status]);
  await page.goto('/keys');
  await button(page, 'Create your first key').click();
  await page.getByLabel('Name').fill('production');
  await page.getByRole('dialog').getByLabel('Plan', { exact: true }).selectOption('open');
  await expectAccessible(page);
  await page.getByLabel('Name').press('Enter');
  const first = await takeSecret(page);
  await expect(page.getByRole('row', { name: /production/ })).toContainText('Never');
  await expectAccessible(page);
  await answers(first, 200);

  await page.getByRole('link', { name: 'production' }).click();
  await button(page, 'Edit').click();
  await page.getByRole('dialog').getByLabel('Plan', { exact: true }).selectOption('shut');
  await submit(page, 'Save');
  await answers(first, 429);

  await button(page, 'Rotate').click();
  await submit(page, 'Rotate key');
  const second = await takeSecret(page);
  await answers(second, 429);
  await answers(first, 429);

  await button(page, 'Rotate').click();
  await page.getByLabel('The old secret works for').selectOption('0');
  await submit(page, 'Rotate key');
  const third = await takeSecret(page);
  await answers(second, 401);
  await expect(page.getByText('Last used').locator('..')).toContainText('minute');
  await expectAccessible(page);

  await button(page, 'Revoke').click();
  await submit(page, 'Revoke key');
  await answers(third, 401);
  await page.goto('/keys?status=revoked');
  await expect(page.getByRole('row', { name: /production/ })).toContainText('Revoked');
});

test('keys are paged, and searched on the server', async ({ page, team }) => {
  await team.putPlan('open', roomy);
  await team.createKey({ name: markup, plan: 'open' });
  for (let index = 0; index < 26; index++) await team.createKey({ name: `filler ${index}`, plan: 'open' });
  const names = page.getByRole('table').locator('td:first-child a');
  await page.goto('/keys');
  await expect(names).toHaveCount(25);
  await button(page, 'Next').click();
  await expect(names).toHaveText(['filler 0', markup]);

  await page.getByLabel('Search keys').fill('ONERROR');
  await expect(names).toHaveText([markup]);
  await expect(page).toHaveURL(/search=ONERROR/);
  await page.getByLabel('Search keys').fill('no such key');
  await button(page, 'Clear filters').click();
  await expect(names).toHaveCount(25);
});

test('an error shows at its field, and a missing key says so', async ({ page, team, expectStatus }) => {
  expectStatus(400, 404);
  await team.putPlan('open', roomy);
  await page.goto('/keys?plan=open');
  await button(page, 'New key').click();
  await page.getByLabel('Name').fill('late');
  await page.getByLabel('Expires').fill('2001-01-01T00:00');
  await submit(page, 'Create key');
  await expect(page.getByLabel('Expires')).toHaveAccessibleDescription(/must be in the future/);
  await expect(page.getByLabel('Name')).toHaveValue('late');
  await page.goto('/keys/key_gone');
  await expect(page.getByText('There is no such key')).toBeVisible();
});

test('a viewer sees keys and cannot change them', async ({ page, team }) => {
  await team.putPlan('open', roomy);
  await team.createKey({ name: 'production', plan: 'open' });
  await (await team.addMember('viewer')).useIn(page);
  await page.goto('/keys');
  await expect(page.getByRole('link', { name: 'production' })).toBeVisible();
  await expect(button(page, 'New key')).toHaveCount(0);
  await page.getByRole('link', { name: 'production' }).click();
  await expect(page.getByRole('heading', { name: 'production' })).toBeVisible();
  await expect(page.getByRole('button', { name: /Edit|Rotate|Revoke/ })).toHaveCount(0);
});

test('a key is imported with its options, and an edit sends only what changed', async ({ page, team }) => {
  await team.putPlan('open', roomy);
  const secret = 'a-secret-that-a-customer-already-holds';
  await page.goto('/keys');
  await button(page, 'New key').click();
  await field(page, 'Name').fill('legacy');
  await page.getByRole('dialog').getByLabel('Plan', { exact: true }).selectOption('open');
  await page.getByText('More options').click();
  await field(page, 'Attributes').fill('tier=gold\nscope=read');
  await field(page, 'Allowed addresses').fill('10.0.0.0/8, 203.0.113.7');
  await field(page, 'Metadata').fill('{"seats": 3}');
  await field(page, 'SHA-256 of an existing secret').fill(createHash('sha256').update(secret).digest('hex'));
  await expectAccessible(page);
  await submit(page, 'Create key');
  const [, tenant = ''] = (await page.getByRole('group', { name: 'Tenant header' }).locator('pre').innerText()).split(
    ': ',
  );
  await submit(page, 'Done');
  const headers = { Authorization: `Bearer ${secret}`, 'X-Headgate-Tenant': tenant };
  const check = async () =>
    (await fetch(`${team.url}/v1/check`, { method: 'POST', headers, body: '{"ip": "10.1.2.3"}' })).json() as unknown;
  await expect.poll(check).toMatchObject({ allowed: true, meta: { seats: 3 } });

  await page.getByRole('link', { name: 'legacy' }).click();
  await button(page, 'Edit').click();
  await field(page, 'Attributes').fill('tier=silver\nscope=read');
  await page.getByLabel('Enabled').uncheck();
  const edit = page.waitForRequest((request) => request.method() === 'PATCH');
  await submit(page, 'Save');
  expect((await edit).postDataJSON()).toEqual({ enabled: false, attrs: { tier: 'silver', scope: 'read' } });
  await expect(page.getByText('This key is disabled')).toBeVisible();
  await expect.poll(check).toMatchObject({ reason: 'disabled' });
});

test('a key’s page has a first check in each language', async ({ page, team }) => {
  await team.putPlan('open', roomy);
  await page.goto('/keys');
  await button(page, 'Create your first key').click();
  await page.getByLabel('Name').fill('production');
  await page.getByRole('dialog').getByLabel('Plan', { exact: true }).selectOption('open');
  await page.getByLabel('Name').press('Enter');
  const env = { PATH: process.env.PATH, HEADGATE_KEY: await takeSecret(page) };
  await page.getByRole('link', { name: 'production' }).click();

  const command = await page.getByRole('group', { name: 'Command' }).locator('pre').innerText();
  expect(JSON.parse((await promisify(exec)(command, { env })).stdout)).toMatchObject({ allowed: true });
  for (const language of ['Go', 'TypeScript', 'Python', 'Java']) {
    await button(page, language).click();
    const snippet = page.getByRole('group', { name: `A check in ${language}` });
    await expect(snippet).toContainText(`"${new URL(page.url()).origin}"`);
    await expect(snippet).toContainText('HEADGATE_KEY');
  }
  await expectAccessible(page);
});
