import type { Page } from '@playwright/test';
import { expect, expectAccessible, test } from './fixtures';
import type { Schemas, Team } from './team';

const perUser = { name: 'per-user', by: ['user'], limit: 2, period: '1h' };
const overall = { name: 'overall', limit: 1000, period: '1s' };

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
const tab = (page: Page, name: string) =>
  page.getByRole('navigation', { name: 'Plan', exact: true }).getByRole('link', { name });
const rule = (page: Page, name: string) => page.getByRole('group', { name: `Rule ${name}` });
const openRule = (page: Page, name: string) => rule(page, name).getByRole('button').first().click();
const openSection = (page: Page, title: string) => page.getByRole('button', { name: new RegExp(`^${title}`) }).click();
const stored = (team: Team, name = 'free') => team.api<Schemas['Plan']>('GET', `/v1/plans/${name}`);

async function expectSaved(page: Page, version: number) {
  await expect(page.getByText(`Saved as version ${version}.`)).toBeVisible();
}

async function save(page: Page, version: number) {
  await button(page, 'Save').click();
  await expectSaved(page, version);
}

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

test('/v1/check obeys an edited limit, and the rule shows its traffic and its skips', async ({ page, team }) => {
  await team.putPlan('free', [perUser]);
  const { secret } = await team.createKey({ name: 'app', plan: 'free' });
  expect(await team.check(secret, { user: 'a' }, 4)).toEqual([200, 200, 429, 429]);
  await team.check(secret, {});

  await page.goto('/plans/free');
  await expect(rule(page, 'per-user')).toContainText('50% rejected');
  await expect(rule(page, 'per-user')).toContainText('Skipped for 1 check (20%) with no user');
  await field(page, 'Limit').fill('3');
  await expect(rule(page, 'per-user')).toContainText('3 an hour per user');
  await save(page, 2);
  let user = 0;
  await expect.poll(() => team.check(secret, { user: ++user }, 4)).toEqual([200, 200, 200, 429]);
});

test('the form can say everything, with only the fields of the algorithm', async ({ page, team }) => {
  await team.putPlan('free', [{ ...perUser, burst: 5 }]);
  await page.goto('/plans/free');
  await field(page, 'Algorithm').selectOption('calendar');
  await expect(field(page, 'Burst')).toHaveCount(0);
  await field(page, 'Limit').fill('1,000,000');
  await field(page, 'Time zone').fill('Asia/Shanghai');
  await button(page, 'Add ip').click();

  await openSection(page, 'Applies to');
  await button(page, 'Endpoint').click();
  await expect(rule(page, 'per-user').getByLabel('Endpoint', { exact: true })).toBeFocused();
  await page.keyboard.type('/orders/**,/cart\n');
  await button(page, 'Add exception').click();
  await page.getByRole('group', { name: 'exception 1' }).getByRole('button', { name: 'Attribute' }).click();
  await field(page, 'Attribute name').fill('tier');
  await page.keyboard.press('Enter');
  await field(page, 'Attribute tier').fill('gold');
  await page.getByRole('checkbox', { name: 'Fill the counter' }).check();
  await page
    .getByRole('group', { name: 'Checks that fill the counter' })
    .getByRole('button', { name: 'Method' })
    .click();
  await button(page, 'Add POST').click();
  await openSection(page, 'Adaptive limit');
  await field(page, 'Highest CPU').fill('0.8');
  await openSection(page, 'Behaviour');
  await field(page, 'Mode').selectOption('shadow');
  await field(page, 'Unit').fill('tokens');
  await field(page, 'Sync').selectOption('leased');
  await openSection(page, 'If Redis is down');
  await field(page, 'While the counter store does not answer').selectOption('deny');
  await field(page, 'Rejection message').fill('<b>Slow down</b>');
  await openSection(page, 'Deny list');
  await button(page, 'Add denied caller').click();
  const denied = page.getByRole('group', { name: 'denied caller 1' });
  await denied.getByRole('button', { name: 'User' }).click();
  await denied.getByLabel('User', { exact: true }).fill('007');
  await save(page, 2);
  await expectAccessible(page);

  const { rules, deny, on_store_failure } = await stored(team);
  expect(on_store_failure).toBe('deny');
  expect(deny).toEqual([{ user: ['007'] }]);
  expect(rules).toEqual([
    {
      name: 'per-user',
      match: { endpoint: ['/orders/**', '/cart'] },
      except: [{ attrs: { tier: ['gold'] } }],
      count: { method: ['POST'] },
      by: ['user', 'ip'],
      algorithm: 'calendar',
      limit: 1_000_000,
      period: 'month',
      timezone: 'Asia/Shanghai',
      unit: 'tokens',
      mode: 'shadow',
      sync: 'leased',
      adaptive: { max_cpu: 0.8 },
      message: '<b>Slow down</b>',
    },
  ]);
});

test('an error shows at its field, even among 10,000 overrides', async ({ page, team, expectStatus }) => {
  expectStatus(400);
  const overrides = Array.from({ length: 10_000 }, (_, at) => ({ match: { user: [`user-${at}`] }, limit: 5 }));
  await team.putPlan('free', [overall, { ...perUser, overrides }]);
  await page.goto('/plans/free');
  await openRule(page, 'overall');
  await field(page, 'Period').fill('soon');
  await openRule(page, 'per-user');
  await openSection(page, 'Overrides');
  await field(page, 'Search by value').fill('user-7654');
  await page.getByRole('button', { name: 'user user-7654' }).click();
  const limit = page.getByRole('group', { name: 'override 7655' }).getByLabel('Limit');
  await limit.fill('-1');

  await button(page, 'Save').click();
  await expect(field(page, 'Period')).toBeFocused();
  await expect(field(page, 'Period')).toHaveAccessibleDescription(/^Period must be a duration/);
  await field(page, 'Period').fill('1m');
  await button(page, 'Save').click();
  await expect(limit).toBeFocused();
  await expect(limit).toHaveAccessibleDescription(/^Limit must be/);
  await expectAccessible(page);
  await limit.fill('77');
  await save(page, 2);
  expect((await stored(team)).rules?.[1]?.overrides).toEqual(
    overrides.with(7654, { match: { user: ['user-7654'] }, limit: 77 }),
  );
});

test('YAML keeps the spelling of ids, and says on which line a mistake is', async ({ page, team, expectStatus }) => {
  expectStatus(400);
  await team.putPlan('free', [perUser]);
  await page.goto('/plans/free?view=source');
  const yaml = (extra: string) =>
    `deny:\n  - user: [007, 1.10, no, 12345678901234567890]\nrules:\n  - name: a\n    limit: 5\n    ${extra}\n`;
  await field(page, 'Plan as YAML').fill(yaml('peroid: 1s'));
  await expect(page.getByText('Line 6: peroid is not a known field')).toBeVisible();
  await expect(button(page, 'Save')).toBeDisabled();
  await tab(page, 'Rules').click();
  await page.getByRole('link', { name: 'Go back to it' }).click();
  await expect(field(page, 'Plan as YAML')).toHaveValue(yaml('peroid: 1s'));

  await field(page, 'Plan as YAML').fill(yaml('period: 1ms'));
  await button(page, 'Save').click();
  await expect(field(page, 'Plan as YAML')).toHaveAccessibleDescription(/^Line 6: .*period must be from/);
  await field(page, 'Plan as YAML').fill(yaml('period: 1s'));
  await button(page, 'JSON').click();
  await expect(field(page, 'Plan as JSON')).toHaveValue(/"007"/);
  await save(page, 2);
  expect((await stored(team)).deny).toEqual([{ user: ['007', '1.10', 'no', '12345678901234567890'] }]);
});

test('a concurrent edit is merged, and a clash is left to the editor', async ({ page, team, expectStatus }) => {
  expectStatus(412);
  const override = (user: string) => ({ match: { user: [user] }, limit: 2 });
  await team.putPlan('free', [perUser]);
  await page.goto('/plans/free');
  await field(page, 'Burst').fill('9');
  await openSection(page, 'Overrides');
  await button(page, 'Add override').click();
  await rule(page, 'per-user').getByLabel('User', { exact: true }).fill('mine');
  await field(page, 'Limit').first().fill('5');
  await team.putPlan('free', [{ ...perUser, limit: 7, overrides: [override('theirs')] }, overall]);

  await button(page, 'Save').click();
  const dialog = page.getByRole('dialog', { name: 'Someone else changed this plan' });
  await expect(dialog.getByRole('insertion').filter({ hasText: 'name: overall' })).toBeVisible();
  await expect(button(page, 'Merge and save')).toBeDisabled();
  await expectAccessible(page);
  await dialog.getByRole('group', { name: 'per-user › limit' }).getByRole('radio', { name: 'Theirs 7' }).check();
  await button(page, 'Merge and save').click();
  await expectSaved(page, 3);
  expect((await stored(team)).rules).toEqual([
    { ...perUser, limit: 7, burst: 9, overrides: [override('mine'), override('theirs')] },
    overall,
  ]);
});

test('unsaved work survives another screen, a closing tab and the deletion of its plan', async ({
  page,
  team,
  expectStatus,
}) => {
  expectStatus(404, 412);
  await team.putPlan('free', [perUser]);
  await page.goto('/plans/free');
  await field(page, 'Limit').fill('8');
  await page.getByRole('main').getByRole('link', { name: 'Plans' }).click();
  await expect(page.getByRole('row', { name: 'free' })).toContainText('Unsaved changes');

  const asked = page.waitForEvent('dialog');
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();
  await page.getByRole('link', { name: 'free' }).click();
  await expect(field(page, 'Limit')).toHaveValue('8');

  await team.api('DELETE', '/v1/plans/free');
  await button(page, 'Save').click();
  await button(page, 'Create it again').click();
  await expectSaved(page, 2);
  expect((await stored(team)).rules).toEqual([{ ...perUser, limit: 8 }]);
});

test('history shows the differences and rolls back', async ({ page, team }) => {
  await team.putPlan('free', [perUser]);
  await team.putPlan('free', [{ ...perUser, limit: 50 }]);
  await page.goto('/plans/free?view=history');
  await expect(page.getByRole('deletion')).toHaveText(/limit: 2$/);
  await expect(page.getByRole('insertion')).toHaveText(/limit: 50$/);
  await page.getByRole('button', { name: 'Version 1' }).click();
  await button(page, 'Roll back to this').click();
  await button(page, 'Roll back').click();
  await expect(page.getByRole('button', { name: 'Version 3' })).toContainText('Restored from 1');
  expect((await stored(team)).rules).toEqual([perUser]);
  await tab(page, 'Rules').click();
  await expect(field(page, 'Limit')).toHaveValue('2');
});

test('the playground explains a decision on the draft', async ({ page, team, expectStatus }) => {
  expectStatus(400);
  await team.putPlan('free', [perUser]);
  await page.goto('/plans/free');
  const playground = page.getByRole('complementary', { name: 'Playground' });
  await field(page, 'Limit').fill('4');
  await field(page, 'Repeat').fill('6');
  await page.keyboard.press('Enter');
  await expect(playground).toContainText('4 allowed, 2 rejected');
  await expect(playground).toContainText(
    'Check 5 is rejected. The limit of per-user is used up. It would pass after 15 minutes.',
  );
  await field(page, 'User').fill('');
  await page.keyboard.press('Enter');
  await expect(playground.getByRole('listitem')).toHaveText('per-user The check has no userSkipped');
  await field(page, 'IP address').fill('nowhere');
  await page.keyboard.press('Enter');
  await expect(field(page, 'IP address')).toHaveAttribute('aria-invalid', 'true');
});

/** Sends 10 checks from a busy user and 1 from a quiet one, in rounds, until a replay compares some. */
async function recordTraffic(team: Team) {
  const rules: Schemas['Rule'][] = [
    { name: 'per-user', by: ['user'], algorithm: 'sliding_log', limit: 1000, period: '1s' },
    { name: 'in-flight', algorithm: 'concurrency', limit: 10_000 },
  ];
  await team.putPlan('free', rules);
  const { secret } = await team.createKey({ name: 'app', plan: 'free' });
  await expect
    .poll(async () => {
      await team.check(secret, { user: '<i>busy</i>' }, 10);
      await team.check(secret, { user: 'quiet' }, 1);
      return (await team.api<Schemas['Preview']>('POST', '/v1/plans/free/preview', { plan: { rules } })).compared;
    })
    .toBeGreaterThan(20);
}

test('the preview shows whom a draft would hit, and a suggestion is one click', async ({ page, team }) => {
  await recordTraffic(team);
  await page.goto('/plans/free');
  await openRule(page, 'per-user');
  await field(page, 'Limit').fill('2');
  await page.getByRole('link', { name: 'Preview changes' }).click();
  const share = (label: string) => page.getByRole('group', { name: label }).getByRole('strong');
  await expect(page.getByText(/^Replayed \d+ recorded checks from/)).toBeVisible();
  await expect(share('Rejected by today’s plan')).toHaveText('0%');
  await expect(share('Rejected by the draft')).toHaveText(/^[1-9]/);
  await expect(page.getByRole('img', { name: 'Rejected over time' })).toBeVisible();
  await expect(page.getByRole('table', { name: 'Newly hit subjects' })).toContainText('user=<i>busy</i>');
  await expect(page.getByRole('group', { name: 'in-flight' })).toContainText('Cannot be judged');
  await expectAccessible(page);

  const suggestion = page.getByRole('group', { name: 'per-user' }).getByRole('button', { name: /^Use / }).first();
  const suggested = Number((await suggestion.innerText()).replace(/\D/g, ''));
  await suggestion.click();
  await expect(share('Rejected by the draft')).toHaveText('0%');
  await save(page, 2);
  expect((await stored(team)).rules?.[0]?.limit).toBe(suggested);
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

test('every view is accessible on a phone in the dark', async ({ page, team }) => {
  await team.putPlan('free', [perUser]);
  await page.setViewportSize({ width: 390, height: 844 });
  await page.emulateMedia({ colorScheme: 'dark' });
  for (const path of ['', '/free', '/free?view=source', '/free?view=preview', '/free?view=history']) {
    await page.goto(`/plans${path}`);
    await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
    await expectAccessible(page);
  }
});
