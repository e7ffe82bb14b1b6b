import { button, field } from './controls';
import { openRule, openSection, overall, perUser, rule, save, stored, tab } from './editor';
import { expect, expectAccessible, test } from './fixtures';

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
  await denied.getByRole('button', { name: 'User', exact: true }).click();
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

test('prefixes and folding are edited in the form, read as words, and survive the YAML view', async ({
  page,
  team,
}) => {
  await team.putPlan('free', [perUser]);
  const { secret } = await team.createKey({ name: 'app', plan: 'free' });
  await page.goto('/plans/free');
  await page.getByRole('checkbox', { name: 'Ignore case and outer spaces' }).check();
  await openSection(page, 'Applies to');
  await button(page, 'User starts with').click();
  await field(page, 'User starts with').fill('bot-');
  await button(page, 'Attribute').click();
  await field(page, 'Attribute name').fill('agent');
  await page.getByRole('checkbox', { name: 'Match how its value starts' }).check();
  await button(page, 'Add condition').click();
  await field(page, 'Attribute agent starts with').fill('curl/');
  await save(page, 2);
  await expect(rule(page, 'per-user')).toContainText('2 an hour per user, ignoring case and outer spaces');
  await expect(rule(page, 'per-user')).toContainText('user starting with bot-, agent starting with curl/');
  await expectAccessible(page);
  const edited = { ...perUser, fold: true, match: { prefix: { user: ['bot-'], attrs: { agent: ['curl/'] } } } };
  expect((await stored(team)).rules).toEqual([edited]);
  let bot = 0;
  const attrs = { agent: 'curl/8' };
  const twoSpellings = async () => [
    ...(await team.check(secret, { user: `bot-${++bot}`, attrs }, 2)),
    ...(await team.check(secret, { user: ` BOT-${bot}`, attrs })),
  ];
  await expect.poll(twoSpellings).toEqual([200, 200, 429]);

  await page.goto('/plans/free?view=source');
  const yaml = field(page, 'Plan as YAML');
  await expect(yaml).toHaveValue(/fold: true/);
  await yaml.fill((await yaml.inputValue()).replace('limit: 2', 'limit: 3'));
  await save(page, 3);
  expect((await stored(team)).rules).toEqual([{ ...edited, limit: 3 }]);

  await tab(page, 'Rules').click();
  await openSection(page, 'Applies to');
  await button(page, 'Remove the condition User starts with').click();
  await button(page, 'Remove the condition Attribute agent starts with').click();
  await save(page, 4);
  expect((await stored(team)).rules).toEqual([{ ...perUser, fold: true, limit: 3 }]);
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
