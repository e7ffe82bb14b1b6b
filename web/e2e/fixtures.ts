import AxeBuilder from '@axe-core/playwright';
import { test as base, expect, type Page } from '@playwright/test';
import { loading } from './controls';
import { type Server, startHeadgate } from './server';
import { Team } from './team';

export { expect };

interface Fixtures {
  /** Variables for the server. */
  settings: Record<string, string>;
  /** A Headgate of this test's own, so that its throttles and data touch no other. */
  server: Server;
  /** The owner of a fresh team, with whom `page` is signed in. */
  team: Team;
  /** Names the statuses that this test provokes. Any other console error fails it. */
  expectStatus: (...statuses: number[]) => void;
}

export const test = base.extend<Fixtures>({
  settings: [{}, { option: true }],
  server: async ({ settings }, use) => {
    const server = await startHeadgate(settings);
    await use(server);
    await server.stop();
  },
  baseURL: ({ server }, use) => use(server.url),
  team: async ({ server, page }, use) => {
    const team = await Team.signUp(server.url);
    await team.useIn(page);
    await use(team);
  },
  expectStatus: [
    async ({ context }, use) => {
      const errors: string[] = [];
      const expected: number[] = [];
      context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
      context.on('weberror', (failure) => errors.push(String(failure.error().stack)));
      await use((...statuses) => expected.push(...statuses));
      const surprises = errors.filter((text) => !expected.some((status) => text.includes(`status of ${status}`)));
      expect(surprises, 'console errors').toEqual([]);
    },
    { auto: true },
  ],
});

/** Fails on serious axe findings, and if the page scrolls sideways. */
export async function expectAccessible(page: Page) {
  await expect(loading(page)).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const serious = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
  expect(serious, `axe findings at ${page.url()}`).toEqual([]);
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  await expect.poll(overflow, `overflow at ${page.url()}`).toBeLessThanOrEqual(0);
}
