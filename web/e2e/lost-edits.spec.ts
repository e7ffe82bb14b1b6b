import { button, field } from './controls';
import { expectSaved, openRule, openSection, overall, perUser, save, stored, tab } from './editor';
import { expect, test } from './fixtures';
import { password, type Schemas, Team } from './team';

const monthly: Schemas['Rule'] = { name: 'monthly', algorithm: 'calendar', limit: 10, period: 'month' };

test('saving terms keeps what someone else changed, and stops at the same value', async ({ page, team }) => {
  await team.putPlan('free', [monthly, overall]);
  await team.putPlan('pro', [monthly, overall]);
  await team.api('PUT', '/v1/owners/acme', { plan: 'free' });
  await page.goto('/owners/acme');
  await button(page, 'Edit terms').click();
  const limit = page.getByRole('group', { name: /^monthly/ }).getByLabel('Limit');
  await limit.fill('1.000');
  await limit.press('Enter');
  await expect(limit).toHaveAccessibleDescription(/meant as 1000 or as 1\?/);
  await limit.fill('1000');
  await team.api('PATCH', '/v1/owners/acme', { plan: 'pro', limits: { overall: { limit: 5 } } });
  await button(page, 'Save terms').click();
  await expect(page.getByText('1,000', { exact: true })).toBeVisible();
  expect(await team.api('GET', '/v1/owners/acme')).toMatchObject({
    plan: 'pro',
    limits: { monthly: { limit: 1000 }, overall: { limit: 5 } },
  });

  await button(page, 'Edit terms').click();
  await limit.fill('7');
  await team.api('PATCH', '/v1/owners/acme', { limits: { monthly: { limit: 8 } } });
  await button(page, 'Save terms').click();
  await expect(limit).toHaveAccessibleDescription(/Someone else changed/);
});

test('two edits of one plan are both kept', async ({ page, team, expectStatus }) => {
  expectStatus(412);
  const override = (user: string) => ({ match: { user: [user] }, limit: 9 });
  await team.putPlan('free', [perUser]);
  await page.goto('/plans/free');
  await field(page, 'Name').fill('renamed');
  await openSection(page, 'Deny list');
  await button(page, 'Add denied caller').click();
  await button(page, 'User').click();
  await field(page, 'User').first().fill('mine');
  await page.keyboard.press('Enter');
  await team.api('PUT', '/v1/plans/free', { deny: [{ user: ['theirs'] }], rules: [{ ...perUser, limit: 7 }] });
  await button(page, 'Save').click();
  await expect(page.getByText('both sets of changes are kept')).toBeVisible();
  await button(page, 'Merge and save').click();
  await expectSaved(page, 3);
  const merged = await stored(team);
  expect(merged).toMatchObject({
    deny: [{ user: ['mine'] }, { user: ['theirs'] }],
    rules: [{ name: 'renamed', limit: 7 }],
  });

  const withOverride = (user: string) => ({
    deny: merged.deny,
    rules: [{ ...merged.rules![0], overrides: [override(user)] }],
  });
  await tab(page, 'YAML').click();
  await field(page, 'Plan as YAML').fill(JSON.stringify(withOverride('a')));
  await team.api('PUT', '/v1/plans/free', withOverride('b'));
  await button(page, 'Save').click();
  await button(page, 'Merge and save').click();
  await expectSaved(page, 5);
  expect((await stored(team)).rules![0]!.overrides).toEqual([override('a'), override('b')]);
});

test('a rollback is not undone by text that was broken', async ({ page, team }) => {
  await team.putPlan('free', [perUser]);
  await team.putPlan('free', [overall]);
  await page.goto('/plans/free?view=source');
  const text = field(page, 'Plan as YAML');
  await text.fill(`${await text.inputValue()}  - [`);
  await tab(page, 'History').click();
  await page.getByRole('button', { name: /^Version 1/ }).click();
  await button(page, 'Roll back to this').click();
  await button(page, 'Roll back').click();
  await expect(page.getByText('Version 1 is live again')).toBeVisible();
  await tab(page, 'YAML').click();
  await expect(text).toHaveValue(/per-user/);
});

test('a draft outlives its sign-in', async ({ page, team, expectStatus }) => {
  expectStatus(401);
  await team.putPlan('free', [perUser, overall]);
  await page.goto('/plans/free');
  await openRule(page, 'per-user');
  await field(page, 'Limit').fill('77');
  await page.context().clearCookies();
  await button(page, 'Save').click();
  await field(page, 'Password').fill(password);
  await button(page, 'Log in').click();
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await save(page, 2);
  expect((await stored(team)).rules![0]!.limit).toBe(77);
});

test('a secret that is made after Cancel is still shown', async ({ page, team }) => {
  await team.putPlan('free', [perUser]);
  await page.goto('/keys?plan=free');
  await button(page, 'New key').click();
  await field(page, 'Name').fill('slow');
  await page.route('**/v1/keys', async (route) => {
    await button(page, 'Cancel').click();
    await route.continue();
  });
  await button(page, 'Create key').click();
  const secret = await page.getByRole('group', { name: 'Secret' }).locator('pre').innerText();
  expect(await team.check(secret)).toEqual([200]);
});

test('a tab refuses to act on the team that another tab signed in to', async ({ page, team, server, expectStatus }) => {
  expectStatus(401);
  const other = await Team.signUp(server.url);
  await Promise.all([team, other].map((one) => one.putPlan('free', [perUser])));
  await page.goto('/plans/free');
  await field(page, 'Limit').fill('77');
  await other.useIn(page);
  await button(page, 'Save').dispatchEvent('click');
  await expect(page.getByRole('dialog', { name: 'You have signed in to another team' })).toBeVisible();
  expect([(await stored(team)).version, (await stored(other)).version]).toEqual([1, 1]);
});

test('a second invitation in the same tab is the one that is used', async ({ page, team }) => {
  for (const role of ['owner', 'viewer']) {
    const { secret } = await team.api<{ secret: string }>('POST', '/v1/invitations', { role });
    await page.goto(`/join#${secret}`);
    await expect(page.getByText(new RegExp(`invited you as an? ${role}`))).toBeVisible();
  }
  await button(page, 'Use another account').click();
  await field(page, 'Email').fill('new@example.com');
  await field(page, 'Password').fill(password);
  await button(page, 'Join team').click();
  await expect(page.getByTitle('new@example.com (viewer)')).toBeVisible();
});
