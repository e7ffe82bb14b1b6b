import { button, field } from './controls';
import { expectSaved, openSection, overall, perUser, rule, stored, tab } from './editor';
import { expect, expectAccessible, test } from './fixtures';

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
