import { button, field } from './controls';
import { openSection, overall, perUser, rule, stored, tab } from './editor';
import { expect, expectAccessible, test } from './fixtures';

test('a plan is made from a starter or blank, and deleted', async ({ page, team, expectStatus }) => {
  expectStatus(412);
  await page.goto('/plans');
  await button(page, 'New plan').click();
  await expect(page.getByRole('radio').first()).toBeChecked();
  await field(page, 'Name').fill('free');
  await expectAccessible(page);
  await button(page, 'Create plan').click();
  await expect(rule(page, 'per-user')).toContainText('10 a second per user');

  await page.goBack();
  await button(page, 'New plan').click();
  await page.getByRole('radio', { name: 'Blank' }).check();
  await field(page, 'Name').fill('free');
  await button(page, 'Create plan').click();
  await expect(field(page, 'Name')).toHaveAccessibleDescription('You already have a plan named free.');
  await field(page, 'Name').fill('bare');
  await button(page, 'Create plan').click();
  await expect(page.getByText('No rules yet', { exact: true })).toBeVisible();

  await page.goBack();
  await button(page, 'Delete bare').click();
  await button(page, 'Delete plan').click();
  await expect(page.getByRole('link', { name: 'bare' })).toHaveCount(0);
  await expect(stored(team, 'bare')).rejects.toThrow('404');
});

test('a viewer sees everything and can change nothing', async ({ page, team }) => {
  await team.putPlan('free', [overall]);
  await team.putPlan('free', [{ ...perUser, overrides: [{ match: { user: ['vip'] }, limit: 9 }] }]);
  await (await team.addMember('viewer')).useIn(page);
  const changing = page.getByRole('button', { name: /^(Save|Add|Remove|Delete|New plan|Roll back|Duplicate|Move)/ });
  await page.goto('/plans');
  await expect(page.getByRole('link', { name: 'free' })).toBeVisible();
  await expect(changing).toHaveCount(0);
  await page.getByRole('link', { name: 'free' }).click();
  await expect(field(page, 'Limit')).not.toBeEditable();
  await openSection(page, 'Overrides');
  await page.getByRole('button', { name: 'user vip' }).click();
  await button(page, 'Send check').click();
  await expect(page.getByText('The check is allowed.')).toBeVisible();
  await expect(changing).toHaveCount(0);
  await tab(page, 'YAML').click();
  await expect(field(page, 'Plan as YAML')).not.toBeEditable();
  await tab(page, 'Preview').click();
  await expect(page.getByText('Nothing to replay yet')).toBeVisible();
  await tab(page, 'History').click();
  await page.getByRole('button', { name: 'Version 1' }).click();
  await expect(page.getByRole('heading', { name: 'Version 1' })).toBeVisible();
  await expect(changing).toHaveCount(0);
});
