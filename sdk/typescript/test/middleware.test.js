import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as forExpress from '@headgate/client/express';
import * as forFastify from '@headgate/client/fastify';
import * as forHono from '@headgate/client/hono';
import express5 from 'express';
import express4 from 'express4';
import { fastify } from 'fastify';
import { Hono } from 'hono';
import { apps, honoRoutes, listen } from './apps.js';
import { eventually, oneSlot, perUser, startServer } from './server.js';

const connect = await startServer();
const perAddress = { ...perUser(1), by: ['ip'] };
const statusOf = async (url, headers) => (await fetch(url, { headers })).status;

async function open(t, starting) {
  const { url, close } = await starting;
  t.after(close);
  return url;
}

for (const [name, start] of Object.entries(apps)) {
  test(`${name}: options may be async, and their errors are the app's`, async (t) => {
    const { client, sent } = await connect([perUser(2)]);
    const url = await open(t, start(client, { user: async () => 'a', amend: async () => ({ cost: 2 }) }));
    assert.equal(await statusOf(`${url}/items/1`), 200);
    const refused = await fetch(`${url}/items/2`);
    assert.match(refused.headers.get('Content-Type'), /^application\/problem\+json/);
    assert.deepEqual(await refused.json(), { title: 'Too Many Requests', status: 429, detail: 'too many requests' });
    assert.equal(sent[0].body.endpoint, '/items/{id}');

    const broken = await open(t, start(client, { user: () => Promise.reject(new Error('no session')) }));
    assert.match(await (await fetch(`${broken}/items/1`)).text(), /no session/);
  });

  test(`${name}: a stream holds its slot until the caller hangs up`, async (t) => {
    const { client, used } = await connect([oneSlot]);
    const url = await open(t, start(client));
    const stream = await fetch(`${url}/hang`);
    assert.equal(await statusOf(`${url}/items/1`), 429);
    await stream.body.cancel();
    await eventually(async () => (await used()) === 0);
  });
}

for (const [name, express] of Object.entries({ express4, express5 })) {
  test(`${name}: the pattern is found through routers and mounted apps`, async (t) => {
    const { client, sent } = await connect([perUser(1)]);
    const [limit, ok] = [forExpress.rateLimit(client), (_, response) => response.end()];
    const app = express();
    app.get('/own/:id', limit, ok);
    app.use('/sub', express().use(limit).get('/:id', ok));
    app.use(limit);
    app.use('/shops/:shop', express.Router().get('/', ok).post('/:other/:x', ok).get('/items/:id', ok));
    const url = await open(t, listen(app));
    for (const path of ['/own/1', '/sub/1', '/shops/7/items/7?q', '/shops/7', '/none/1?q']) await statusOf(url + path);
    const endpoints = sent.map(({ body }) => body.endpoint);
    assert.deepEqual(endpoints, ['/own/{id}', '/sub/{id}', '/shops/{shop}/items/{id}', '/shops/{shop}', '/none/1']);
    assert.equal(await statusOf(`${url}/none/..%2fhealth`), 400);
  });
}

test("express: a trusted proxy's addresses count once, whatever their port", async (t) => {
  const { client } = await connect([perAddress]);
  const app = express5().set('trust proxy', 'loopback').use(forExpress.rateLimit(client));
  const url = await open(t, listen(app.use((_, response) => response.end())));
  const from = (address) => statusOf(url, { 'X-Forwarded-For': address });
  assert.deepEqual(
    [await from('192.0.2.1:5001'), await from('192.0.2.1:5002'), await from('192.0.2.2')],
    [200, 429, 200],
  );
});

test('fastify: trustProxy, a pattern with an expression, and an answer of its own', async () => {
  const { client, sent } = await connect([perAddress]);
  const app = fastify({ trustProxy: true });
  app.addHook('preHandler', forFastify.rateLimit(client, { refuse: (_, __, reply) => reply.code(418).send() }));
  app.get('/a/:id(^\\d{1,3}$)/:rest?', () => 'ok');
  const call = async () =>
    (await app.inject({ url: '/a/1/b', headers: { 'X-Forwarded-For': '192.0.2.1' } })).statusCode;
  assert.deepEqual([await call(), await call()], [200, 418]);
  assert.deepEqual(sent[0].body, { ip: '192.0.2.1', method: 'GET', endpoint: '/a/{id}/{rest}' });
});

test('hono: a pattern with an expression, in a mounted app', async () => {
  const { client, sent } = await connect([perUser(1)]);
  const shop = new Hono().get('/:id{[0-9]{1,3}}', (c) => c.text('ok'));
  await new Hono().use(forHono.rateLimit(client)).route('/shops/:shop', shop).request('/shops/7/1');
  assert.equal(sent[0].body.endpoint, '/shops/{shop}/{id}');
});

test("hono: without Node's server, the slot ends with the body", async () => {
  const { client, used } = await connect([oneSlot]);
  const app = await honoRoutes(client);
  const stream = await app.request('/hang');
  assert.equal(await used(), 1);
  await stream.body.cancel();
  await eventually(async () => (await used()) === 0);
  assert.equal(await (await app.request('/items/1')).text(), 'ok');
  await eventually(async () => (await used()) === 0);
});

test("callers' own keys need a tenant", async () => {
  const { client } = await connect([perUser(1)]);
  assert.throws(() => forExpress.rateLimit(client, { key: () => 'k' }), /tenant/);
});
