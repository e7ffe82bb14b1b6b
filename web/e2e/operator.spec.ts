import type { Page } from '@playwright/test';
import { expect, expectAccessible, test } from './fixtures';

const token = '0123456789abcdef0123456789abcdef';

test.use({ settings: { HEADGATE_OPERATOR_TOKEN: token, HEADGATE_SIGNUP: 'closed' } });

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).last().click();

async function unlock(page: Page, typed = token) {
  await page.getByLabel('Operator token').fill(typed);
  await press(page, 'Open the console');
}

test('the operator suspends a team and lowers a ceiling, and the team sees both', async ({ page, context, team }) => {
  await team.putPlan('p', []);
  const operator = await context.newPage();
  await operator.goto('/operator');
  await unlock(operator);
  await operator.getByLabel('Search tenants').fill(team.email);
  await press(operator, 'Heaviest');
  await expect(operator).toHaveURL(/search=/);
  await expectAccessible(operator);
  await operator.getByRole('table').getByRole('link').click();

  await press(operator, 'Change Plans');
  await operator.getByLabel('Most for this tenant').fill('1.000');
  await press(operator, 'Save');
  await expect(operator.getByRole('dialog')).toContainText('Is 1.000 meant as 1000');
  await operator.getByLabel('Most for this tenant').fill('4');
  await press(operator, 'Save');
  await expect(operator.getByRole('row', { name: /^Plans/ })).toContainText('25%');
  await press(operator, 'Suspend');
  await operator.getByLabel('Reason').fill('<b>Unpaid</b>');
  await press(operator, 'Suspend');
  await expect(operator.getByRole('button', { name: 'Resume' })).toBeVisible();
  await expectAccessible(operator);

  await page.goto('/settings/ceilings');
  await expect(page.getByRole('alert')).toContainText('Reason: <b>Unpaid</b>');
  await expect(page.getByRole('row', { name: /^Plans/ })).toContainText('Set by the operator');
  await expectAccessible(page);
  await page.goto('/plans');
  await expect(page.getByRole('link', { name: 'p', exact: true })).toBeVisible();
  await expect(page.getByText('New plan')).toHaveCount(0);
  for (const [path, loaded] of [
    ['/settings', 'No open invitations'],
    ['/settings/tokens', 'No tokens yet'],
    ['/settings/account', 'Change password'],
  ] as const) {
    await page.goto(path);
    await expect(page.getByText(loaded)).toBeVisible();
    await expect(page.getByRole('button', { name: /Invite|New token|Delete team/ })).toHaveCount(0);
  }

  await press(operator, 'Resume');
  await press(operator, 'Resume');
  await expect(operator.getByRole('button', { name: 'Suspend' })).toBeVisible();
  await page.goto('/settings/audit');
  await expect(page.getByRole('row', { name: /tenant.resumed Acme/ })).toContainText('operator');
  await expect(page.getByRole('alert')).toHaveCount(0);
});

test('the operator makes a tenant, reads the status, and deletes the tenant', async ({ page, expectStatus }) => {
  expectStatus(401);
  await page.goto('/operator');
  await unlock(page, 'a guess');
  await expect(page.getByRole('alert')).toContainText('not this server’s operator token');
  await unlock(page, ` ${token} `);
  await press(page, 'New tenant');
  await page.getByLabel('Name').fill('Acme  Inc');
  await press(page, 'Create');
  await expect(page.getByRole('group', { name: 'Invitation link' })).toContainText('/join#hgi_');
  await press(page, 'Done');

  await page.goto('/operator/status');
  await expect(page.getByRole('group', { name: 'Database' })).toContainText('SQLite');
  await expect(page.getByRole('table', { name: 'Nodes' }).getByRole('row')).toHaveCount(2);
  await expectAccessible(page);

  await page.getByRole('link', { name: 'Tenants' }).click();
  await page.getByRole('link', { name: 'Acme' }).click();
  await press(page, 'Delete');
  await page.getByLabel('Type its name').fill('Acme Inc');
  await press(page, 'Delete');
  await expect(page.getByText('No tenants yet')).toBeVisible();
  await press(page, 'Lock');
  await expect(page.getByLabel('Operator token')).toBeVisible();
  await page.reload();
  await expect(page.getByLabel('Operator token')).toBeVisible();
});
