import { execFileSync, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface, type Interface } from 'node:readline';
import { preview } from 'vite';
import { Clock } from './clock';

export interface Server {
  url: string;
  /** Runs a subcommand on the same data, and returns its output. */
  run: (...args: string[]) => string;
  /** Follows the test's clock after it has jumped. */
  followClock: () => Promise<void>;
  stop: () => Promise<void>;
}

const web = resolve(import.meta.dirname, '..');
const binary = process.env.E2E_BINARY ?? resolve(web, '../bin/headgate-e2e');

async function announcedUrl(output: Interface): Promise<string> {
  let shifted = false;
  for await (const [line] of on(output, 'line', { close: ['close'] }) as AsyncIterable<[string]>) {
    shifted ||= line.startsWith('The clock is shifted');
    const url = /listening on (\S+)/.exec(line)?.[1];
    if (url && shifted) return url;
    if (url) throw new Error(`${binary} ignores the tests' clock: run make build-e2e`);
  }
  throw new Error(`${binary} stopped before it listened`);
}

/** Starts the built binary on a free loopback port, with none of the shell's settings. */
export async function startHeadgate(settings: Record<string, string> = {}, clock = new Clock()): Promise<Server> {
  const folder = await mkdtemp(join(tmpdir(), 'headgate-e2e-'));
  // The timeout also bounds the lookup of a new key, which a busy machine can be late with.
  const env = {
    HEADGATE_LISTEN: '127.0.0.1:0',
    HEADGATE_WEBHOOK_ALLOW: '127.0.0.1',
    HEADGATE_REDIS_TIMEOUT: '10s',
    TEST_CLOCK_SHIFT: `${clock.shiftMs}ms`,
    ...settings,
  };
  const child = spawn(binary, { cwd: folder, env, stdio: 'pipe' });
  const output = createInterface(child.stdout);
  createInterface(child.stderr).on('line', (line) => line.includes('"level":"INFO"') || console.error(line));
  const exited = once(child, 'exit');
  const headgate = {
    url: await announcedUrl(output).catch((cause: unknown) => {
      child.kill();
      throw cause;
    }),
    followClock: async () => {
      child.stdin.write(`${clock.shiftMs}ms\n`);
      await once(output, 'line');
    },
    run: (...args: string[]) => execFileSync(binary, args, { cwd: folder, env, encoding: 'utf8' }),
    stop: async () => {
      child.kill();
      await exited;
      await rm(folder, { recursive: true });
    },
  };
  return process.env.UI_DIR ? withBuild(process.env.UI_DIR, headgate) : headgate;
}

/** Serves a build of the UI in front of the binary, in place of the one inside it. */
async function withBuild(outDir: string, headgate: Server): Promise<Server> {
  const front = await preview({
    root: web,
    build: { outDir },
    preview: { port: 0, proxy: { '/v1': { target: headgate.url, changeOrigin: false } } },
  });
  return {
    ...headgate,
    url: new URL(front.resolvedUrls!.local[0]!).origin,
    stop: () => front.close().then(headgate.stop),
  };
}
