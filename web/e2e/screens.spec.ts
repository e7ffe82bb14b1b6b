import type { Page } from '@playwright/test';
import { loading } from './controls';
import { expect, expectAccessible, expectReadableColors, test } from './fixtures';
import { markup, type Schemas, type Team } from './team';

/** Gives every screen something to show, with markup and an unbreakable word in each name. Returns their paths. */
async function fillScreens(team: Team): Promise<string[]> {
  const name = markup + 'W'.repeat(60);
  await team.putPlan('free', [
    { name: 'per-user', by: ['user'], limit: 2, period: '1h', message: name, ban: { after: 2, for: ['1h'] } },
    { name: 'monthly', algorithm: 'calendar', limit: 1000, period: 'month', credits: true, overage: 50 },
  ]);
  const key = await team.createKey({ name, plan: 'free', owner: name });
  await team.api('POST', `/v1/owners/${encodeURIComponent(name)}/grants`, { rule: 'monthly', amount: 500, note: name });
  await team.api('POST', '/v1/tokens', { name, access: 'read' });
  await team.check(key.secret, { user: name, endpoint: `/${name}` }, 25);
  const incidents = async () => (await team.api<{ items: Schemas['Incident'][] }>('GET', '/v1/incidents')).items;
  await expect.poll(incidents).toHaveLength(1);
  await expect.poll(() => team.api('GET', '/v1/statements')).toMatchObject({ items: [{ rule: 'monthly' }] });
  await expect.poll(() => team.api('GET', '/v1/bans')).toMatchObject({ items: [{ rule: 'per-user' }] });
  return [
    '/',
    '/start',
    '/plans',
    ...['rules', 'source', 'preview', 'history'].map((view) => `/plans/free?view=${view}`),
    '/keys',
    `/keys/${key.id}`,
    '/owners',
    `/owners/${encodeURIComponent(name)}`,
    '/billing',
    '/decisions',
    '/bans',
    ...['', '/channels', '/incidents', '/deliveries'].map((tab) => `/alerts${tab}`),
    `/alerts/incidents/${(await incidents())[0]!.id}`,
    ...['', '/tokens', '/audit'].map((tab) => `/settings${tab}`),
  ];
}

/** They show nothing that has to be loaded first. */
const forms = ['/settings/account', '/login', '/signup', '/forgot'];

async function useTheme(page: Page, colorScheme: 'light' | 'dark') {
  await page.emulateMedia({ colorScheme });
  await expect(page.locator('html')).toHaveAttribute('data-theme', colorScheme);
}

test('every screen is accessible in both themes, at 1440 and 390 px', async ({ page, team }) => {
  test.slow();
  for (const path of [...(await fillScreens(team)), ...forms]) {
    await page.goto(path);
    await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
    // Each width shows elements that the other hides, so each gets every rule.
    for (const width of [1440, 390]) {
      await page.setViewportSize({ width, height: 900 });
      await useTheme(page, 'light');
      await expectAccessible(page);
      await useTheme(page, 'dark');
      await expectReadableColors(page);
    }
    await expect(page.locator('img[src="x"]'), path).toHaveCount(0);
  }
});

test('every screen shows that it is loading, says why it failed, and recovers', async ({
  page,
  team,
  expectStatus,
}) => {
  test.slow();
  expectStatus(500);
  const retry = page.getByRole('button', { name: 'Try again' });
  for (const path of await fillScreens(team)) {
    let fail = () => {};
    const failing = new Promise<void>((resolve) => (fail = resolve));
    await page.route(/\/v1\/(?!me$)/, async (route) => {
      await failing;
      await route.fulfill({ status: 500, json: { detail: 'The database is away' } });
    });
    await page.goto(path);
    await expect(loading(page).first(), path).toBeVisible();
    fail();
    await expect(page.getByRole('alert').first(), path).toContainText('The database is away');
    await expect(loading(page), path).toHaveCount(0);

    await page.unrouteAll({ behavior: 'wait' });
    // A screen that polls may recover by itself, and take its button away under a real click.
    await retry.evaluateAll((buttons: HTMLElement[]) => buttons.forEach((one) => one.click()));
    await expect(retry, path).toHaveCount(0);
  }
});

test('every empty screen offers a next step', async ({ page, team }) => {
  const steps = {
    '/': 'Get started',
    '/plans': 'Create a plan',
    '/keys': 'Start with a plan',
    '/owners': 'Add your first owner',
    '/billing': 'Review your plans',
    '/decisions': 'Get a key to send one',
    '/bans': 'Review your plans',
    '/alerts/channels': 'Add your first channel',
    '/alerts/incidents': 'Review the rules',
    '/alerts/deliveries': 'Review the channels',
    '/settings/tokens': 'New token',
  };
  for (const [path, name] of Object.entries(steps)) {
    await page.goto(team.url + path);
    await expect(page.locator('.empty'), path).toBeVisible();
    await expect(page.getByRole('button', { name }).or(page.getByRole('link', { name })), path).toBeVisible();
  }
});

test('Tab reaches every control of every screen', async ({ page, team }) => {
  test.slow();
  const controls = page.locator(
    ':is(a, button, input, select, textarea, summary):not(:disabled, [type=radio]):visible',
  );
  for (const path of [...(await fillScreens(team)), ...forms]) {
    await page.goto(path);
    await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
    await expect(loading(page)).toHaveCount(0);
    await page.evaluate(() => {
      const mark = () => document.activeElement?.setAttribute('data-reached', '');
      addEventListener('focusin', mark);
      mark();
    });
    const missed = controls.and(page.locator(':not([data-reached])'));
    await expect(async () => {
      for (let left = await missed.count(); left > 0; left--) await page.keyboard.press('Tab');
      expect(await missed.allInnerTexts(), path).toEqual([]);
    }).toPass({ intervals: [0], timeout: 20_000 });
  }
});
