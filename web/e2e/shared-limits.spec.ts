import type { Page } from '@playwright/test';
import { button, field } from './controls';
import { openRule, rule, save, stored, tab } from './editor';
import { expect, expectAccessible, test } from './fixtures';
import type { Schemas, Team } from './team';

const each: Schemas['Rule'] = { name: 'each', limit: 10, period: '1d' };
const backend: Schemas['Rule'] = { name: 'backend', limit: 3, period: '1d' };

async function shareBackend(page: Page, team: Team) {
  await team.putPlan('free', [each, backend]);
  await page.goto('/plans/free');
  await openRule(page, 'backend');
  await field(page, 'Whose counters').selectOption('All owners share them');
}

test('the editor makes a rule span owners, and owners are offered no deal on it', async ({ page, team }) => {
  await shareBackend(page, team);
  await expect(rule(page, 'backend')).toContainText('3 a day across all owners');
  await expect(rule(page, 'backend')).toContainText('starts the rule’s counters from zero');
  await expectAccessible(page);
  await save(page, 2);
  expect((await stored(team)).rules).toMatchObject([each, { ...backend, scope: 'tenant' }]);

  await tab(page, 'YAML').click();
  const yaml = field(page, 'Plan as YAML');
  await expect(yaml).toHaveValue(/scope: tenant/);
  await yaml.fill((await yaml.inputValue()).replace('limit: 3', 'limit: 4'));
  await save(page, 3);
  expect((await stored(team)).rules?.[1]).toMatchObject({ limit: 4, scope: 'tenant' });
  await tab(page, 'History').click();
  await page.getByRole('button', { name: 'Version 2' }).click();
  await expect(page.getByRole('group', { name: 'Differences' })).toContainText(/\+ +scope: tenant/);

  await team.createKey({ name: 'app', plan: 'free', owner: 'ada' });
  await page.goto('/owners/ada');
  await button(page, 'Edit terms').click();
  await expect(page.getByRole('dialog').getByRole('group')).toHaveText([/^each/]);
});

test('two owners share the limit, and their pages do not call it their own', async ({ page, team }) => {
  await shareBackend(page, team);
  await save(page, 2);
  const ada = await team.createKey({ name: 'app', plan: 'free', owner: 'ada' });
  const bob = await team.createKey({ name: 'app', plan: 'free', owner: 'bob' });
  expect(await team.check(ada.secret, {}, 2)).toEqual([200, 200]);
  expect(await team.check(bob.secret, {}, 2)).toEqual([200, 429]);

  await page.goto('/owners/bob');
  const counters = page.getByRole('table', { name: 'Counters' });
  await expect(counters).toHaveText([/each.*Whole owner.*1 of 10/, /backend.*Shared by all owners.*3 of 3/]);
  await expect(counters.first()).not.toContainText('backend');
  await expectAccessible(page);

  await button(page, 'Reset').last().click();
  const shared = page.getByRole('checkbox', { name: 'backend' });
  await expect(shared).not.toBeChecked();
  await shared.check();
  await button(page, 'Reset counters').click();
  await expect(counters.last()).toContainText('0 of 3');
  expect(await team.check(ada.secret)).toEqual([200]);
});
