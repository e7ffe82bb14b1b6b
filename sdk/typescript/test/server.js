// A real Headgate for one file of tests.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Headgate } from '@headgate/client';

export const perUser = (limit) => ({ name: 'r', by: ['user'], algorithm: 'sliding_log', limit, period: '1h' });
export const oneSlot = { name: 'slots', algorithm: 'concurrency', limit: 1, ttl: '1h' };

export async function printedUrl(child) {
  for await (const line of createInterface({ input: child.stdout })) {
    const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
    if (url) return url;
  }
  assert.fail('the program ended without printing its address');
}

export async function eventually(condition) {
  const deadline = Date.now() + 20_000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `never true: ${condition}`);
    await sleep(10);
  }
}

async function startBinary() {
  assert.ok(process.env.HEADGATE_BINARY, 'HEADGATE_BINARY must be the path of a built server');
  const folder = mkdtempSync(join(tmpdir(), 'headgate-'));
  // The timeout also bounds the look-up of a key, which a busy machine can be late with.
  const env = { HEADGATE_LISTEN: '127.0.0.1:0', HEADGATE_DATA_DIR: folder, HEADGATE_REDIS_TIMEOUT: '10s' };
  const child = spawn(process.env.HEADGATE_BINARY, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  process.once('exit', () => child.kill());
  const url = await printedUrl(child);
  after(async () => {
    child.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true });
  });
  return url;
}

export async function startServer() {
  const url = await startBinary();
  const call = async (method, path, body, headers) => {
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    assert.ok(response.ok, answer.detail);
    return answer;
  };
  const { token } = await call('POST', '/v1/signup', { email: 'a@example.com', password: 'a password', tenant: 'T' });
  const headers = { Authorization: `Bearer ${token}` };
  let plans = 0;

  /** A client on a new plan, patient enough for a busy machine. `sent` lists its requests. */
  return async function connect(rules, options) {
    const plan = `plan-${plans++}`;
    await call('PUT', `/v1/plans/${plan}`, { rules }, headers);
    const { secret: key } = await call('POST', '/v1/keys', { name: plan, plan }, headers);
    const sent = [];
    const spy = (target, init) => {
      sent.push({ path: new URL(target).pathname, body: JSON.parse(init.body ?? '{}') });
      return fetch(target, init);
    };
    const client = new Headgate({ url, key, timeoutMs: 20_000, fetch: spy, ...options });
    const used = async (subject) => (await client.quota(subject)).rules[0].used;
    return { client, url, key, sent, used };
  };
}
