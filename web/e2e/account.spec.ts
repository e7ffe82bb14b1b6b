import type { Page } from '@playwright/test';
import { expect, expectAccessible, test } from './fixtures';
import { password, Team } from './team';

async function logIn(page: Page, email: string, typed = password) {
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password').fill(typed);
  await page.getByRole('button', { name: 'Log in' }).click();
}

test('login returns to the page that was asked for, and logout ends it', async ({ page, server, expectStatus }) => {
  const { email } = await Team.signUp(server.url);
  await page.goto('/settings/audit?search=key');
  expectStatus(401);
  await logIn(page, email, 'not the password');
  await expect(page.getByRole('alert')).toContainText('password');
  await expectAccessible(page);

  await logIn(page, email);
  await expect(page.getByLabel('Search changes')).toHaveValue('key');
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: 'Strict' }]);

  await page.getByRole('button', { name: 'Log out' }).click();
  await expect(page.getByRole('heading', { name: 'Log in' })).toBeVisible();
  expect(await page.context().cookies()).toEqual([]);
});

test('a sign-in that has ended leads to the login', async ({ page, team, expectStatus }) => {
  expectStatus(401);
  await page.goto('/settings');
  await expect(page.getByRole('table', { name: 'Members' })).toBeVisible();
  await team.api('POST', '/v1/password', { current_password: password, new_password: 'another password' });
  await page.getByRole('link', { name: 'Audit log' }).click();
  await expect(page.getByRole('heading', { name: 'Log in' })).toBeVisible();
});

test('a forgotten password is reset by the operator’s link', async ({ page, server }) => {
  const { email } = await Team.signUp(server.url);
  await page.goto('/login');
  await page.getByRole('link', { name: 'Forgot your password?' }).click();
  await expect(page.getByText('headgate reset-password')).toBeVisible();

  await page.goto(/\/reset#\S+/.exec(server.run('reset-password', email))![0]);
  await page.getByLabel('New password').fill('a brand new password');
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Set password' }).click();
  await expect(page.getByRole('heading', { name: 'Overview' })).toBeVisible();
});
