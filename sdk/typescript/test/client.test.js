// What is particular to this client. ../../cases.json has the behaviour that all clients share.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { Headgate, limitHeaders } from '@headgate/client';
import { eventually, oneSlot, perUser, startServer } from './server.js';

const connect = await startServer();
const unreachable = () => Promise.reject(new TypeError('fetch failed'));
const leased = (limit) => ({ name: 'r', algorithm: 'calendar', period: 'year', limit, sync: 'leased' });

test('bad options are refused at once', () => {
  const url = 'http://127.0.0.1:8080';
  const bad = [
    { url: 'localhost' },
    { url: 'http://a:b@localhost' },
    { timeoutMs: 0 },
    { tenant: '' },
    { onFailure: 'x' },
  ];
  for (const options of bad) assert.throws(() => new Headgate({ url, ...options }), TypeError);
});

test('what JSON would alter, and a misspelt field, are errors that spoil no shared call', async () => {
  const { client } = await connect([perUser(5)]);
  const checks = [{}, { cost: NaN }, { user: '\ud800' }, { user: 1n }, { usr: 'a' }, null, { user: '\\ud800' }];
  const results = await Promise.allSettled(checks.map((check) => client.check(check)));
  const outcomes = results.map(({ value, reason }) => value?.allowed ?? reason.status);
  assert.deepEqual(outcomes, [true, 400, 400, 400, 400, 400, true]);
});

test('more checks than fit one batch are all decided', async () => {
  const { client, sent } = await connect([perUser(1)]);
  const attrs = { padding: 'é'.repeat(600) };
  const decisions = await Promise.all(Array.from({ length: 1200 }, (_, user) => client.check({ user, attrs })));
  assert.ok(decisions.every(({ remaining }) => remaining === 0));
  assert.equal(sent.length, 3);
});

test("the headers are the server's, also from a batch", async () => {
  const { client, url, key } = await connect([perUser(1)]);
  await client.check({ user: 'a' });
  const [decision] = await client.batch([{ user: 'b' }]);
  const direct = await fetch(`${url}/v1/check`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${key}` },
    body: '{"user":"c"}',
  });
  for (const name of ['RateLimit', 'RateLimit-Policy', 'X-RateLimit-Limit', 'X-RateLimit-Remaining']) {
    assert.equal(limitHeaders(decision)[name], direct.headers.get(name));
  }
});

test('a callback that throws does not break the fallback', async (t) => {
  t.mock.method(console, 'warn', () => {});
  for (const onError of [() => assert.fail('thrown'), async () => assert.fail('rejected')]) {
    const { client } = await connect([perUser(1)], { fetch: unreachable, onError });
    assert.equal((await client.check()).allowed, true);
  }
});

test('the local limit counts an address once, whatever its port', async () => {
  const onFailure = { limit: 1, periodMs: 3_600_000 };
  const { client } = await connect([perUser(1)], { fetch: unreachable, onFailure, onError() {} });
  const allowed = [];
  for (const ip of ['192.0.2.1:5001', '192.0.2.1:5002', '::ffff:192.0.2.1', '[2001:db8::1]:1', '2001:DB8::1']) {
    allowed.push((await client.check({ ip })).allowed);
  }
  assert.deepEqual(allowed, [true, false, false, true, false]);
});

test('the key is in neither a printed client nor an error', async () => {
  const { client, key } = await connect([perUser(1)], { fetch: unreachable, onError() {} });
  const error = await client
    .withKey(`${key}\n.`)
    .check()
    .catch((error) => error);
  assert.equal(error.status, 401);
  assert.ok(!inspect([client, error, await client.check()], { depth: null }).includes(key));
});

test('reserve returns the value, and frees the slot even if the amounts are bad', async () => {
  const { client, used } = await connect([oneSlot]);
  assert.equal((await client.reserve({}, () => 7)).value, 7);
  await assert.rejects(
    client.reserve({}, (reservation) => reservation.use({ cost: -1 })),
    { status: 400 },
  );
  assert.equal(await used(), 0);
});

test('an aborted wait frees its slot', async () => {
  const pace = { name: 'pace', algorithm: 'leaky_bucket', limit: 1, period: '1h', max_wait: '1h' };
  const { client, used } = await connect([{ ...oneSlot, limit: 5 }, pace]);
  await client.wait();
  const abort = new AbortController();
  const waiting = client.wait({}, { signal: abort.signal });
  await eventually(async () => (await used()) === 2);
  abort.abort();
  await assert.rejects(waiting, { name: 'AbortError' });
  await client.close();
  assert.equal(await used(), 1);
});

test('a hot check needs few requests, and its usage is exact', async () => {
  const { client, sent, used } = await connect([leased(1e9)]);
  for (let i = 0; i < 50_000; i++) assert.ok((await client.check()).allowed);
  await client.close();
  assert.ok(sent.length < 500, `${sent.length} requests`);
  assert.equal(await used(), 50_000);
});

test('eight clients with leases never pass the limit', async () => {
  const { url, key, used } = await connect([leased(2000)]);
  let allowed = 0;
  const drain = async () => {
    const client = new Headgate({ url, key, timeoutMs: 20_000 });
    while ((await client.check()).allowed) allowed++;
    await client.close();
  };
  await Promise.all(Array.from({ length: 8 }, drain));
  assert.ok(allowed <= 2000, `${allowed} allowed`);
  await eventually(async () => (await used()) === allowed);
});

test('no timer of a lease, a rejection or a slot keeps the process alive', async () => {
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;
  const [hot, full, slot] = [await connect([leased(1e9)]), await connect([perUser(1)]), await connect([oneSlot])];
  const before = timers();
  for (let i = 0; i < 50; i++) await Promise.all([hot.client.check(), full.client.check({ user: 'a' })]);
  await slot.client.reserve({}, () => assert.equal(timers(), before));
  await Promise.all([hot.client.close(), full.client.close()]);
});
