import { test as base, expect } from '@playwright/test';
import { Clock } from './clock';
import { startCluster } from './cluster';
import { type Server, startHeadgate } from './server';
import { Team } from './team';

export { expect };
export { expectAccessible, expectReadableColors } from './accessibility';

interface Fixtures {
  /** Variables for the server. */
  settings: Record<string, string>;
  /** More than one run on PostgreSQL and Redis. */
  nodes: number;
  /** Takes the server and the browser to a later time. */
  moveClock: (time: string) => Promise<void>;
  /** The time as the server and the browser see it. */
  clock: Clock;
  /** A Headgate of this test's own, so that its throttles and data touch no other. */
  server: Server;
  /** The owner of a fresh team, with whom `page` is signed in. */
  team: Team;
  /** Names the statuses that this test provokes. Any other console error fails it. */
  expectStatus: (...statuses: number[]) => void;
}

export const test = base.extend<Fixtures>({
  settings: [{}, { option: true }],
  nodes: [1, { option: true }],
  moveClock: ({ clock, context, server }, use) =>
    use(async (time) => {
      clock.moveTo(time);
      await Promise.all([server.followClock(), clock.useIn(context)]);
    }),
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  clock: ({}, use) => use(new Clock()),
  context: async ({ context, clock }, use) => {
    await clock.useIn(context);
    await use(context);
  },
  server: async ({ settings, nodes, clock }, use) => {
    const server = await (nodes > 1 ? startCluster(nodes, settings, clock) : startHeadgate(settings, clock));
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
