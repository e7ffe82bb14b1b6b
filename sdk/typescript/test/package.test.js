// Installs the real tarball outside the checkout.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { eventually, perUser, printedUrl, startServer } from './server.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'headgate-app-'));
const run = (program, args, options) =>
  promisify(execFile)(program, args, { cwd, ...options }).catch((error) => assert.fail(error.message + error.stdout));

writeFileSync(join(cwd, 'package.json'), '{"type": "module"}');
const { stdout: tarball } = await run('npm', ['pack', '--silent', root]);
await run('npm', ['install', '--offline', '--no-audit', `./${tarball.trim()}`]);
symlinkSync(join(root, 'node_modules/express'), join(cwd, 'node_modules/express'));
const connect = await startServer();
after(() => rmSync(cwd, { recursive: true }));

async function environment() {
  const { url, key } = await connect([perUser(1)]);
  return { HEADGATE_URL: url, HEADGATE_KEY: key, PORT: '0' };
}

test('the example is limited', async (t) => {
  copyFileSync(join(root, 'example/server.js'), join(cwd, 'server.js'));
  const app = spawn(process.execPath, ['server.js'], {
    cwd,
    env: await environment(),
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  t.after(() => app.kill('SIGKILL'));
  const url = await printedUrl(app);
  // On a busy machine, a check may pass its 250 ms and fail open.
  await eventually(async () => (await fetch(`${url}/items/1`, { headers: { 'X-User': '42' } })).status === 429);
});

test('CommonJS loads every entry, and the process ends without close', async () => {
  const program = `
    for (const name of ['express', 'fastify', 'hono']) require('@headgate/client/' + name).rateLimit.call;
    const { Headgate } = require('@headgate/client');
    new Headgate({ timeoutMs: 600000 }).check({ user: 42 }).then((decision) => console.log(decision.rule));`;
  writeFileSync(join(cwd, 'check.cjs'), program);
  const { stdout } = await run(process.execPath, ['check.cjs'], { env: await environment(), timeout: 60_000 });
  assert.equal(stdout, 'r\n');
});

test('its types hold in both module systems, with no other package', async () => {
  const program = `
    import { Headgate } from '@headgate/client';
    export async function tokens(): Promise<number> {
      // @ts-expect-error: no such field
      await new Headgate().check({ usr: '42' });
      const reserved = await new Headgate().reserve({ user: '42' }, () => 7);
      return reserved.allowed ? reserved.value : 0;
    }`;
  const files = ['app.mts', 'app.cts'];
  for (const file of files) writeFileSync(join(cwd, file), program);
  const flags = ['--noEmit', '--strict', '--skipDefaultLibCheck', '--module', 'node16'];
  await run(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), ...flags, ...files]);
});
