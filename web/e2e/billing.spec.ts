import { text } from 'node:stream/consumers';
import type { Page } from '@playwright/test';
import { button, field } from './controls';
import { openSection, rule, save, stored } from './editor';
import { expect, expectAccessible, test } from './fixtures';
import { markup, type Schemas, type Team } from './team';

const spend: Schemas['Rule'] = { name: 'spend', algorithm: 'calendar', period: 'month', limit: 100 };
const submit = (page: Page, name: string) =>
  page.getByRole('dialog').getByRole('button', { name, exact: true }).click();

async function customer(team: Team, owner = 'acme') {
  await team.putPlan('paid', [{ ...spend, credits: true, overage: 50 }]);
  return (await team.createKey({ name: 'theirs', plan: 'paid', owner })).secret;
}

test('an owner is given credit once, spends it, and has the rest voided', async ({ page, team, expectStatus }) => {
  expectStatus(502);
  const secret = await customer(team);
  await team.check(secret, { cost: 120 });
  await page.goto('/owners/acme');
  const cycle = page.getByRole('group', { name: 'Cycle of spend' });
  await expect(cycle.getByRole('definition')).toHaveText(['100 used, 0 left', '0 used, 0 left', '20 used, 30 left']);
  await expect(cycle).toContainText('Estimate, at the pace so far: all that is left runs out around Mar 12');

  // The server makes the grant, but its answer is lost.
  await button(page, 'Add credit').click();
  await field(page, 'Amount').fill('1,000');
  await field(page, 'Note').fill(markup);
  await expectAccessible(page);
  let lost = false;
  await page.route('**/grants', async (route) => {
    const response = await route.fetch();
    await route.fulfill(lost ? { response } : { status: 502 });
    lost = true;
  });
  await submit(page, 'Add credit');
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('502');
  await submit(page, 'Add credit');
  await expect(cycle).toContainText('0 used, 1,000 left');

  await team.check(secret, { cost: 30 });
  await expect(cycle).toContainText('30 used, 970 left');
  await expect(cycle).toContainText(/about 4\d\d by the cycle’s end/);
  const grant = page.getByRole('table', { name: 'Grants' }).locator('tbody tr');
  await expect(grant).toContainText(markup);
  await expect(page.getByRole('table', { name: 'Statements' })).toContainText('Open');
  await expectAccessible(page);

  await button(page, 'Void').click();
  await submit(page, 'Void credit');
  await expect(grant).toContainText('Voided');
  await expect(cycle).toContainText('30 used, 0 left');
  await page.goto('/settings/audit');
  await expect(page.getByText('Added 1,000 of credit for acme')).toHaveCount(1);
  await expect(page.getByText('Voided what was left of 1,000 of credit for acme')).toBeVisible();
});

test('statements become final, and are filtered and downloaded', async ({ page, team, moveClock }) => {
  const secret = await customer(team, 'a&b');
  await team.check(secret, { cost: 120 });
  await team.check(await customer(team), { cost: 7 });
  await page.goto('/billing');
  const rows = page.getByRole('table', { name: 'Statements' }).locator('tbody tr');
  await expect(rows).toHaveCount(2);

  await moveClock('2025-04-01T02:00:00Z');
  await (await team.logIn()).useIn(page);
  await team.check(secret, { cost: 3 });
  await page.goto('/billing?owner=a%26b');
  await expect(rows).toHaveText([/Apr 1\s–\s30, 2025Open/, /Mar 1\s–\s31, 2025Final/]);
  await expectAccessible(page);
  await field(page, 'From').fill('2025-04-01');
  await expect(rows).toHaveText([/Open/]);
  await field(page, 'From').fill('');
  await field(page, 'To').fill('2025-03-01');
  await expect(rows).toHaveText([/Final/]);

  const download = page.waitForEvent('download');
  await button(page, 'CSV').click();
  const lines = (await text(await (await download).createReadStream())).trim().split('\n');
  expect(lines.slice(1)).toEqual([expect.stringMatching(/,a&b,paid,spend,2025-03-01.*,120,100,0,20,true$/)]);

  await button(page, 'Open').click();
  await expect(page.getByText('No statements match')).toBeVisible();
  await button(page, 'Final').click();
  const onlyUsed = page.waitForResponse(/statements.*used=true/);
  await field(page, 'Only with usage').check();
  expect((await onlyUsed).ok()).toBe(true);
  await expect(rows).toHaveText([/Final/]);
});

test('a rule gets a price, credit and overage, which the playground shows', async ({ page, team }) => {
  await team.putPlan('free', [spend]);
  await page.goto('/plans/free');
  await openSection(page, 'Prices');
  await button(page, 'Add price').click();
  await button(page, 'Unit').click();
  await field(page, 'Unit name').fill('input');
  await submit(page, 'Add unit');
  await field(page, 'Charge per input').fill('');
  await field(page, 'Charge per input').fill('3');
  await button(page, 'Remove the unit cost').click();
  await openSection(page, 'Past the limit');
  await page.getByLabel('Spend the owner’s credit').check();
  await field(page, 'Overage').fill('50');
  await expect(rule(page, 'spend')).toContainText(
    '100 a month, then the owner’s credit, then up to 50 of overage; charging 3 per input',
  );

  const playground = page.getByRole('complementary', { name: 'Playground' });
  await field(page, 'Units').fill('input=50');
  await field(page, 'Credit for spend').fill('30');
  await button(page, 'Send check').click();
  await expect(playground).toContainText('It draws on overage.');
  await expect(playground).toContainText('30 left, 0 of it credit, 20 of overage used');
  await expectAccessible(page);
  await save(page, 2);
  expect((await stored(team)).rules).toEqual([
    { ...spend, price: [{ per: { input: 3 } }], credits: true, overage: 50 },
  ]);
});

test('an owner gets overage alone and metadata, and is suspended', async ({ page, team }) => {
  const secret = await customer(team);
  await page.goto('/owners/acme');
  await button(page, 'Edit terms').click();
  await field(page, 'Overage').fill('500');
  await field(page, 'Metadata').fill('{tier');
  await page.getByLabel('Suspended').check();
  await submit(page, 'Save terms');
  await expect(field(page, 'Metadata')).toHaveAccessibleDescription(/Enter JSON/);
  await field(page, 'Metadata').fill('{"tier": "gold"}');
  await submit(page, 'Save terms');
  await expect(page.getByText('This owner is suspended')).toBeVisible();
  await expect(page.getByText('the plan’s limit, up to 500 of overage')).toBeVisible();
  await expect(page.getByRole('group', { name: 'Cycle of spend' })).toContainText('0 used, 500 left');
  const { limits, meta } = await team.api<Schemas['Owner']>('GET', '/v1/owners/acme');
  expect({ limits, meta }).toEqual({ limits: { spend: { overage: 500 } }, meta: { tier: 'gold' } });

  await expect.poll(() => team.check(secret)).toEqual([403]);
  await page.goto('/decisions');
  await page
    .getByRole('row', { name: /Disabled/ })
    .first()
    .getByRole('button')
    .click();
  await expect(page.getByRole('dialog')).toContainText('its owner acme was suspended');
});

test('an alert watches credit and then overage', async ({ page, team }) => {
  const secret = await customer(team);
  await team.api('POST', '/v1/owners/acme/grants', { rule: 'spend', amount: 40 });
  await page.goto('/alerts');
  await button(page, 'New alert').click();
  await field(page, 'Name').fill('Funds');
  await button(page, 'Quota use').click();
  await field(page, 'Fires when').selectOption('balance');
  await field(page, 'Credit below').fill('25');
  await expectAccessible(page);
  await submit(page, 'Create alert');
  const alert = page.getByRole('listitem', { name: 'Funds' });
  await expect(alert).toContainText('An owner’s credit falls below 25');

  await team.check(secret, { cost: 120 });
  await page.goto('/alerts/incidents');
  await expect(async () => {
    await team.check(secret, { cost: 1 });
    await expect(page.getByText(/acme had \d+ of credit left on spend/)).toBeVisible({ timeout: 4000 });
  }).toPass();
  await page.getByRole('link', { name: 'Funds' }).click();
  await expect(page.getByText('As it was when the credit ran low.')).toBeVisible();

  await page.goto('/alerts');
  for (const [on, words] of Object.entries({ overage: 'goes into overage', usage: 'is 80% used' })) {
    await alert.getByRole('button', { name: 'Edit' }).click();
    await field(page, 'Fires when').selectOption(on);
    await submit(page, 'Save');
    await expect(page.getByRole('dialog')).toHaveCount(0);
    await expect(alert).toContainText(words);
  }
});
