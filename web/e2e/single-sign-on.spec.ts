import type { Page } from '@playwright/test';
import { test as base, expect, expectAccessible } from './fixtures';
import { startProvider, type TestProvider } from './provider';
import { password, Team } from './team';

const test = base.extend<{ provider: TestProvider; moreSettings: Record<string, string> }>({
  moreSettings: [{}, { option: true }],
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  provider: async ({}, use) => {
    const provider = await startProvider();
    await use(provider);
    provider.stop();
  },
  settings: ({ provider, moreSettings }, use) => use({ ...provider.settings, ...moreSettings }),
});

const click = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

async function atProvider(page: Page, email: string, answer = 'Allow') {
  await page.getByLabel('Company address').fill(email);
  await click(page, answer);
}

/** Makes the provider forget who signed in there last, so that it asks. */
async function continueAs(page: Page, email: string, answer?: string) {
  await page.context().clearCookies({ domain: 'localhost' });
  await click(page, 'Continue with single sign-on');
  await atProvider(page, email, answer);
}

test('a password account opens through the provider only once it is linked', async ({
  page,
  server,
  provider,
  expectStatus,
}) => {
  const { email } = await Team.signUp(server.url);
  await page.goto('/login');
  expectStatus(503);
  await click(page, 'Continue with single sign-on');
  await expect(page.getByRole('alert')).toContainText('The sign-in provider did not answer');

  provider.register(server.url);
  await continueAs(page, email);
  await expect(page.getByRole('alert')).toContainText(`knows you as ${email}, who is in no team here yet`);
  await expectAccessible(page);

  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password').fill(password);
  await click(page, 'Log in');
  await page.getByRole('link', { name: 'Settings' }).click();
  await page.getByRole('link', { name: 'Account' }).click();
  await click(page, 'Link account');
  await page.getByLabel('Your password').fill(password);
  await click(page, 'Continue');
  await expect(page.getByText(`You can log in through the provider as ${email}`)).toBeVisible();
  await expectAccessible(page);

  await click(page, 'Log out');
  await expect(page.getByRole('heading', { name: 'Log in' })).toBeVisible();
  await page.goto('/settings/audit?search=linked');
  await continueAs(page, email);
  await expect(page.getByRole('row', { name: 'provider.linked' })).toContainText(email);
  await expect(page.getByLabel('Search changes')).toHaveValue('linked');
});

test.describe('without passwords', () => {
  test.use({ moreSettings: { HEADGATE_PASSWORDS: 'off', HEADGATE_OIDC_ALLOWED_DOMAINS: 'example.com' } });

  test('a team is started, joined and deleted through the provider', async ({ page, server, provider }) => {
    provider.register(server.url);
    await page.goto('/login');
    await continueAs(page, 'ana@example.com', 'Deny');
    await expect(page.getByRole('alert')).toContainText('The sign-in was cancelled');
    await expect(page.getByLabel('Password')).toHaveCount(0);

    await page.getByRole('link', { name: 'Create a team' }).click();
    await page.getByLabel('Team name').fill('Acme  Inc');
    await continueAs(page, 'ana@example.com');
    await expect(page.getByTitle('ana@example.com (owner)')).toBeVisible();
    const invitation = await page.request.post('/v1/invitations', { data: { role: 'owner' } });
    const { secret } = (await invitation.json()) as { secret: string };

    await page.goto(`/join#${secret}`);
    await click(page, 'Use another account');
    await continueAs(page, 'bo@elsewhere.example');
    await expect(page.getByRole('alert')).toContainText('does not admit the domain of bo@elsewhere.example');
    await click(page, 'Use another account');
    await continueAs(page, 'Bo@Example.com');
    await expect(page.getByTitle('bo@example.com (owner)')).toBeVisible();

    await page.goto('/settings/account');
    await click(page, 'Delete team');
    await page.getByLabel('Team name').fill('Acme Inc');
    await click(page, 'Delete everything');
    await expect(page.getByRole('heading', { name: 'Log in' })).toBeVisible();
  });

  test('unsaved work outlasts a sign-in that has ended', async ({ page, context, server, provider, expectStatus }) => {
    provider.register(server.url);
    await page.goto('/signup');
    await page.getByLabel('Team name').fill('Acme');
    await continueAs(page, 'ana@example.com');
    await page.getByRole('link', { name: 'Settings' }).click();
    await click(page, 'Invite a member');
    await page.getByLabel('Email').fill('bo@example.com');

    expectStatus(401);
    await context.clearCookies();
    await click(page, 'Create link');
    const opened = context.waitForEvent('page');
    await page.getByRole('link', { name: 'log in in another tab' }).click();
    const tab = await opened;
    await continueAs(tab, 'ana@example.com');
    await expect(tab.getByTitle('ana@example.com (owner)')).toBeVisible();
    // Playwright keeps every tab in focus, so coming back fires nothing by itself.
    await page.evaluate(() => dispatchEvent(new Event('focus')));
    await click(page, 'Create link');
    await expect(page.getByRole('group', { name: 'Invitation link' })).toBeVisible();
  });
});
