import { expect, expectAccessible, test } from './fixtures';
import { freshEmail, password } from './team';

test('an invitation admits one person', async ({ page, team, expectStatus }) => {
  await page.goto('/settings');
  await page.getByRole('button', { name: 'Invite a member' }).click();
  await page.getByRole('dialog').getByLabel('Role').selectOption('Viewer');
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Create link' }).click();
  const link = await page.getByRole('group', { name: 'Invitation link' }).locator('pre').innerText();
  await page.keyboard.press('Escape');
  await expect(page.getByRole('button', { name: 'Invite a member' })).toBeFocused();
  await expect(page.getByRole('table', { name: 'Invitations' })).toContainText('Anyone with the link');

  const email = freshEmail();
  await page.goto(link);
  await expect(page.getByText(`${team.email} has invited you as a viewer`)).toBeVisible();
  await page.getByRole('button', { name: 'Use another account' }).click();
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password').fill(password);
  await page.getByRole('button', { name: 'Join team' }).click();
  await expect(page.getByRole('banner')).toContainText(email);

  expectStatus(404);
  await page.goto(link);
  await expect(page.getByRole('heading', { name: 'This invitation does not work' })).toBeVisible();
});

test('a viewer cannot edit', async ({ page, team }) => {
  await team.putPlan('free', [{ name: 'overall', limit: 1, period: '1s' }]);
  const key = await team.createKey({ name: 'Shop', plan: 'free' });
  await (await team.addMember('viewer')).useIn(page);

  const editing = /^(new|create|add|save|edit|delete|remove|revoke|rotate|invite|use this)\b/i;
  for (const path of [
    '/start',
    '/plans',
    '/plans/free',
    '/keys',
    `/keys/${key.id}`,
    '/owners',
    '/alerts',
    '/settings',
  ]) {
    await page.goto(path);
    await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
    await expect(page.getByRole('status', { name: 'Loading' })).toHaveCount(0);
    await expect(
      page.getByRole('button', { name: editing }).or(page.getByRole('link', { name: editing })),
      path,
    ).toHaveCount(0);
  }
  await expect(page.getByRole('combobox')).toHaveCount(0);
  await expect(page.getByRole('link', { name: 'Tokens' })).toHaveCount(0);
  expect((await page.request.delete(`/v1/keys/${key.id}`)).status()).toBe(403);
});

test('an owner changes a role and removes a member, but cannot leave as the last', async ({
  page,
  team,
  expectStatus,
}) => {
  const { email } = await team.addMember('viewer');
  await page.goto('/settings');
  await page.getByLabel(`Role of ${email}`).selectOption('Editor');
  await page.getByRole('button', { name: 'Change role' }).click();
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await expect(page.getByLabel(`Role of ${email}`)).toHaveValue('editor');

  await page.getByRole('button', { name: 'Remove' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await expect(page.getByRole('row', { name: email })).toHaveCount(0);

  expectStatus(409);
  await page.getByRole('button', { name: 'Leave' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Leave' }).click();
  await expect(page.getByRole('alert')).toContainText(`${team.email} is the last owner`);
});

test('a token works until it is revoked, and both changes are audited', async ({ page, team, request }) => {
  await page.goto('/settings/tokens');
  await page.getByRole('button', { name: 'New token' }).click();
  await page.getByLabel('Name').fill('<b>deploy</b>');
  await page.keyboard.press('Enter');
  const secret = await page.getByRole('group', { name: 'Secret' }).locator('pre').innerText();
  await page.getByRole('button', { name: 'Done' }).click();
  const status = async () =>
    (await request.get('/v1/plans', { headers: { Authorization: `Bearer ${secret}` } })).status();
  expect(await status()).toBe(200);
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await expect(page.getByText('No tokens yet')).toBeVisible();
  expect(await status()).toBe(401);

  await page.getByRole('link', { name: 'Audit log' }).click();
  await expect(page.getByRole('row', { name: 'token.created' })).toContainText('<b>deploy</b>');
  await expect(page.getByRole('row', { name: 'token.revoked' })).toContainText(team.email);
  await expectAccessible(page);
});

test('a token shows its last use, and that it has expired', async ({ page, team, request, moveClock }) => {
  await page.goto('/settings/tokens');
  await page.getByRole('button', { name: 'New token' }).click();
  await page.getByLabel('Name').fill('deploy');
  await page.getByLabel('Expires').fill('2025-03-11T12:00');
  await page.getByRole('button', { name: 'Create token' }).click();
  const secret = await page.getByRole('group', { name: 'Secret' }).locator('pre').innerText();
  const use = async () => (await request.get('/v1/me', { headers: { Authorization: `Bearer ${secret}` } })).status();
  expect(await use()).toBe(200);

  await moveClock('2025-03-13T12:00:00Z');
  expect(await use()).toBe(401);
  await page.reload();
  await expect(page.getByRole('row', { name: team.email })).toContainText(/Expired.*days ago/);
});

test('the new password is needed to delete the team', async ({ page, team, expectStatus }) => {
  await page.goto('/settings/account');
  await page.getByLabel('Current password').fill(password);
  await page.getByLabel('New password').fill('another password');
  await page.getByRole('button', { name: 'Change password' }).click();
  await expect(page.getByText('Password changed')).toBeVisible();
  await expectAccessible(page);

  expectStatus(400);
  await page.getByRole('button', { name: 'Delete team' }).click();
  await page.getByLabel('Your password').fill(password);
  await page.keyboard.press('Enter');
  await expect(page.getByLabel('Your password')).toHaveAccessibleDescription('Your password is wrong');
  await page.getByLabel('Your password').fill('another password');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { name: 'Log in' })).toBeVisible();
  await expect(team.api('POST', '/v1/login', { email: team.email, password: 'another password' })).rejects.toThrow(
    '401',
  );
});
