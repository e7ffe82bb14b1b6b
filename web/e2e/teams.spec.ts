import type { Page } from '@playwright/test';
import { expect, expectAccessible, test } from './fixtures';
import { markup, password, type Schemas, Team } from './team';

const switcher = (page: Page) => page.getByRole('button', { name: 'Switch team' });

test('one person joins a second team, and two tabs each keep to their own', async ({
  page,
  context,
  team,
  server,
  expectStatus,
}) => {
  const other = await Team.signUp(server.url, 'Globex');
  const { secret } = await other.api<{ secret: string }>('POST', '/v1/invitations', { role: 'editor' });
  await page.goto('/settings/tokens');
  await page.getByRole('button', { name: 'New token' }).click();
  await page.getByLabel('Name').fill('deploy');

  const second = await context.newPage();
  await second.goto(`/join#${secret}`);
  await second.getByRole('button', { name: 'Join with this account' }).click();
  await expect(switcher(second)).toContainText('Globex');

  expectStatus(401);
  await page.getByRole('button', { name: 'Create token' }).dispatchEvent('click');
  await page.getByRole('button', { name: 'Stay in this team' }).click();
  await page.getByRole('button', { name: 'Create token' }).click();
  await page.getByRole('button', { name: 'Done' }).click();
  const tokensOf = async (owner: Team) => (await owner.api<{ items: unknown[] }>('GET', '/v1/tokens')).items.length;
  expect([await tokensOf(team), await tokensOf(other)]).toEqual([1, 0]);
  await second.close();

  await switcher(page).click();
  await page.getByRole('button', { name: 'Globex Editor' }).waitFor();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Globex Editor' }).click();
  await expect(page.getByTitle(`${team.email} (editor)`)).toBeVisible();

  const { items } = await other.api<{ items: Schemas['Member'][] }>('GET', '/v1/members');
  await other.api('DELETE', `/v1/members/${items[0]!.id}`);
  await page.getByRole('link', { name: 'Keys', exact: true }).click();
  await expect(page.getByText('You are no longer in the team that was open. This is Acme.')).toBeVisible();
});

test('deleting a second team leads back to the first', async ({ page, team }) => {
  await page.goto('/');
  await switcher(page).click();
  await page.getByRole('button', { name: 'New team' }).click();
  await page.getByLabel('Team name').fill(markup);
  await page.getByRole('button', { name: 'Create team' }).click();
  await expect(switcher(page)).toContainText(markup);

  await page.goto('/settings/account');
  await page.getByRole('button', { name: 'Delete team' }).click();
  await page.getByLabel('Your password').fill(password);
  await page.keyboard.press('Enter');
  await expect(switcher(page)).toContainText('Acme');
  expect(await team.api('GET', '/v1/me/tenants')).toMatchObject({ items: [{ name: 'Acme' }] });
});
