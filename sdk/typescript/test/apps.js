// The same app in each framework. Frameworks load on demand, since most runs of the driver need none.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

export async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

async function* drip() {
  for (let i = 0; i < 100; i++) {
    yield Buffer.from('.');
    await sleep(50);
  }
}

function fail() {
  throw new Error('the handler threw');
}

async function expressApp(name, client, options) {
  const [{ default: express }, { rateLimit }] = await Promise.all([import(name), import('@headgate/client/express')]);
  const app = express().set('env', 'test');
  app.use(rateLimit(client, options));
  app.options(/.*/, (_, response) => response.sendStatus(204));
  app.get('/items/:id', (_, response) => response.send('ok'));
  app.get('/fail', (_, response) => response.sendStatus(500));
  app.get('/throw', fail);
  app.get('/hang', (_, response) => Readable.from(drip()).pipe(response));
  return listen(app);
}

async function fastifyApp(client, options) {
  const [{ fastify }, { rateLimit }] = await Promise.all([import('fastify'), import('@headgate/client/fastify')]);
  const app = fastify();
  app.addHook('onRequest', rateLimit(client, options));
  app.options('*', (_, reply) => reply.code(204).send());
  app.get('/items/:id', () => 'ok');
  app.get('/fail', (_, reply) => reply.code(500).send());
  app.get('/throw', fail);
  app.get('/hang', (_, reply) => reply.send(Readable.from(drip())));
  await app.ready();
  return listen(app.routing);
}

export async function honoRoutes(client, options) {
  const [{ Hono }, { rateLimit }] = await Promise.all([import('hono'), import('@headgate/client/hono')]);
  const app = new Hono();
  app.onError((error, c) => c.text(error.message, 500));
  app.use(rateLimit(client, options));
  app.options('*', (c) => c.body(null, 204));
  app.get('/items/:id', (c) => c.text('ok'));
  app.get('/fail', (c) => c.body(null, 500));
  app.get('/throw', fail);
  app.get('/hang', () => new Response(ReadableStream.from(drip())));
  return app;
}

async function honoApp(client, options) {
  const { getRequestListener } = await import('@hono/node-server');
  return listen(getRequestListener((await honoRoutes(client, options)).fetch, { overrideGlobalObjects: false }));
}

export const apps = {
  express: (client, options) => expressApp('express', client, options),
  express4: (client, options) => expressApp('express4', client, options),
  fastify: fastifyApp,
  hono: honoApp,
};
