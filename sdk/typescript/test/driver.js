// Reads one JSON command on each line of stdin, and writes one answer for each.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { bearerToken, Headgate } from '@headgate/client';
import { apps } from './apps.js';

let client;
let failures = 0;

const unitMs = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const toMs = (text) => [...text.matchAll(/([\d.]+)(ms|[smhd])/g)].reduce((ms, [, n, unit]) => ms + n * unitMs[unit], 0);

function toCheck({ max_wait, dry_run, idempotency_key, ...rest } = {}) {
  return { ...rest, maxWaitMs: max_wait && toMs(max_wait), dryRun: dry_run, idempotencyKey: idempotency_key };
}

function toWire(answer) {
  const fields = Object.entries(answer).map(([name, value]) => [
    name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    name === 'rules' ? value.map(toWire) : name === 'failure' ? true : value,
  ]);
  return Object.fromEntries(fields);
}

const failed = (error) => ({ error: { status: error.status ?? 0, message: error.message } });
const toAnswer = (result) => (result instanceof Error ? failed(result) : { result: toWire(result) });

async function reserve({ check, sleep_ms = 0, throw: throws, amounts }) {
  const own = new Error('the work failed');
  let decision;
  const work = async (reservation) => {
    decision = reservation.decision;
    await sleep(sleep_ms);
    if (amounts) reservation.use(amounts);
    if (throws) throw own;
  };
  try {
    return toWire(await client.reserve(toCheck(check), work));
  } catch (error) {
    if (error !== own) throw error;
    return { ...toWire(decision), thrown: true };
  }
}

const commands = {
  async open({ url, key = '', tenant, timeout_ms, on_failure, local }) {
    await client?.close();
    failures = 0;
    const onFailure = on_failure === 'local' ? { limit: local.limit, periodMs: local.period_ms } : on_failure;
    client = new Headgate({ url, key, tenant, timeoutMs: timeout_ms, onFailure, onError: () => failures++ });
  },
  check: async ({ check }) => toWire(await client.check(toCheck(check))),
  wait: async ({ check }) => toWire(await client.wait(toCheck(check))),
  record: async ({ check }) => toWire(await client.record(toCheck(check))),
  quota: async ({ check }) => toWire(await client.quota(check)),
  batch: async ({ checks }) => (await client.batch(checks.map(toCheck))).map(toAnswer),
  concurrently: ({ checks }) => Promise.all(checks.map((check) => client.check(toCheck(check)).then(toAnswer, failed))),
  settle: ({ ticket, amounts, failed }) => client.settle(ticket, { ...amounts, failed }),
  renew: async ({ ticket, amounts }) => (await client.renew(ticket, amounts)).allowed,
  reserve,
  failures: () => failures,
  close: () => client.close(),
  frameworks: () => ['express', 'fastify', 'hono'],
  async serve({ framework, own_keys }) {
    const header = (request, name) => (framework === 'hono' ? request.req.header(name) : request.headers[name]);
    const key = own_keys ? (request) => bearerToken(header(request, 'authorization')) : undefined;
    return (await apps[framework](client, { user: (request) => header(request, 'x-user'), key })).url;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  try {
    const command = JSON.parse(line);
    console.log(JSON.stringify({ result: (await commands[command.op](command)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify(failed(error)));
  }
}
// The apps are still listening.
process.exit(0);
