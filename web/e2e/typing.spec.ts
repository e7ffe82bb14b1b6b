import { button, field } from './controls';
import { expectSaved, openSection, perUser, save, stored, tab } from './editor';
import { expect, expectAccessible, test } from './fixtures';

test('what is typed into a plan is read as it was meant, or asked about', async ({ page, team, expectStatus }) => {
  expectStatus(400);
  await team.putPlan('free', [{ ...perUser, overrides: [{ match: { user: ['42'] }, limit: 5 }] }]);
  await page.goto('/plans/free');
  await field(page, 'Longest wait').fill('-1s');
  await button(page, 'Save').click();
  await expect(field(page, 'Longest wait')).toHaveAccessibleDescription(/^Longest wait must be/);
  await expect(page.getByText('max_wait')).toHaveCount(0);
  await field(page, 'Longest wait').clear();
  await field(page, 'Limit').fill('1.000');
  await expect(field(page, 'Limit')).toHaveAccessibleDescription(/meant as 1000/);
  await field(page, 'Limit').fill('2');

  await openSection(page, 'Applies to');
  await button(page, 'Endpoint').click();
  await field(page, 'Endpoint').first().fill('POST /orders');
  await page.keyboard.press('Enter');
  await openSection(page, 'Applies to');
  await openSection(page, 'Overrides');
  await page.getByRole('button', { name: /^user 42/ }).click();
  await field(page, 'Expires').pressSequentially('0401');
  await button(page, 'Save').click();
  await expect(page.getByText('Not saved.')).toBeVisible();
  await expect(field(page, 'Expires')).toHaveAccessibleDescription(/Finish the date/);
  await field(page, 'Expires').fill('2030-04-01T10:00');
  await save(page, 2);
  expect((await stored(team)).rules![0]).toMatchObject({
    match: { method: ['POST'], endpoint: ['/orders'] },
    overrides: [{ expires_at: '2030-04-01T10:00:00Z' }],
  });

  await tab(page, 'YAML').click();
  const text = field(page, 'Plan as YAML');
  const withUsers = (users: string) =>
    `rules: [{name: per-user, by: [user], limit: 1, period: 1h, match: {user: ${users}}}]`;
  await text.fill(withUsers('[null]'));
  await expect(text).toHaveAccessibleDescription(/null, which is no value/);
  await text.fill(withUsers('[bot-*]'));
  await button(page, 'Save').click();
  await expect(page.getByRole('dialog')).toContainText('use prefix');
  await expectAccessible(page);
  await button(page, 'Go back').click();
  expect((await stored(team)).version).toBe(2);
  await button(page, 'Save').click();
  await button(page, 'Save anyway').click();
  await expectSaved(page, 3);
});

test('a pasted secret finds its key and stays out of every URL', async ({ page, team }) => {
  await team.putPlan('free', [perUser]);
  await team.createKey({ name: 'other', plan: 'free' });
  const { secret, id } = await team.createKey({ name: 'wanted', plan: 'free' });
  const urls: string[] = [];
  page.on('request', (request) => urls.push(request.url()));
  await page.goto('/keys');
  await field(page, 'Search keys').fill(`Bearer ${secret}`);
  await expect(page).toHaveURL(`/keys?search=${id}`);
  await expect(page.getByRole('table').getByRole('row')).toHaveText([/Name/, /wanted/]);
  await page.goto('/settings/audit');
  await field(page, 'Search changes').fill(secret);
  await expect(page).toHaveURL(new RegExp(`search=${secret.slice(0, 10)}$`));
  expect(urls.join()).not.toContain(secret);
});

test('a section that failed to load comes back, with the draft of another', async ({ page, team, expectStatus }) => {
  expectStatus(502);
  await team.putPlan('free', [perUser]);
  await page.goto('/plans/free');
  await field(page, 'Limit').fill('77');
  await page.route('**/assets/*.js', (route) => route.fulfill({ status: 502 }));
  const menu = page.getByRole('navigation', { name: 'Main' });
  await menu.getByRole('link', { name: 'Alerts' }).click();
  await expect(page.getByText('This could not be loaded')).toBeVisible();
  await menu.getByRole('link', { name: 'Plans' }).click();
  await expect(page.getByRole('link', { name: 'free' })).toBeVisible();
  await page.unrouteAll();
  await menu.getByRole('link', { name: 'Alerts' }).click();
  await expect(page.getByRole('list', { name: 'Alert rules' })).toBeVisible();
  await menu.getByRole('link', { name: 'Plans' }).click();
  await page.getByRole('link', { name: 'free' }).click();
  await expect(field(page, 'Limit')).toHaveValue('77');
});
