import { field } from './controls';
import { openRule, perUser, save, stored } from './editor';
import { expect, expectAccessible, test } from './fixtures';
import type { Schemas, Team } from './team';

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
  await expect(share('Rejected by today’s plan')).toHaveText('Not judged');
  await expect(share('Rejected by the draft')).toHaveText(/^[1-9]/);
  await expect(page.getByRole('img', { name: 'Rejected over time' })).toBeVisible();
  await expect(page.getByRole('table', { name: 'Newly hit subjects' })).toContainText('user=<i>busy</i>');
  await expect(page.getByRole('group', { name: 'in-flight' })).toContainText('Not judged');
  await expectAccessible(page);

  const suggestion = page.getByRole('group', { name: 'per-user' }).getByRole('button', { name: /^Use / }).first();
  const suggested = Number((await suggestion.innerText()).replace(/\D/g, ''));
  await suggestion.click();
  await expect(share('Rejected by the draft')).toHaveText('Not judged');
  await save(page, 2);
  expect((await stored(team)).rules?.[0]?.limit).toBe(suggested);
});
