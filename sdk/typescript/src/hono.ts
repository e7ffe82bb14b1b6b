import type { ServerResponse } from 'node:http';
import type { Context, MiddlewareHandler } from 'hono';
import type { Call, Ending } from './call.js';
import type { Decision } from './decision.js';
import { Gate, type LimitOptions } from './gate.js';
import type { Headgate } from './headgate.js';
import { endingOf } from './node-response.js';
import { fromHono, isWildcard } from './patterns.js';
import { problemOf, problemType, type Refusal } from './refusal.js';

export interface HonoOptions extends LimitOptions<Context> {
  /** Answers a refused request, in place of the default problem. The rate-limit headers are added. */
  refuse?: (refusal: Refusal, c: Context) => Response | Promise<Response>;
}

export interface HeadgateEnv {
  Variables: { headgate: Decision | undefined };
}

/**
 * Limits an app or a route. Hono has no trusted-proxy setting, so the address is the peer's under `@hono/node-server`;
 * behind a proxy, or on another runtime, give `ip`. The decision is `c.get('headgate')`.
 */
export function rateLimit(headgate: Headgate, options: HonoOptions = {}): MiddlewareHandler<HeadgateEnv> {
  const gate = new Gate(headgate, options);
  return async (c, next) => {
    const outgoing = (c.env as { outgoing?: ServerResponse } | undefined)?.outgoing;
    const { headers, decision, refusal, call, gone } = await gate.admit(c, {
      method: c.req.method,
      endpoint: endpointOf(c),
      ip: outgoing?.req.socket.remoteAddress,
      header: (name) => c.req.header(name),
      ending: outgoing ? endingOf(outgoing) : endingOfSignal(c.req.raw.signal),
    });
    c.set('headgate', decision);
    if (gone) c.res = new Response(null, { status: 503 });
    else if (refusal) c.res = await (options.refuse ?? refuse)(refusal, c);
    else await run(c, next, call, !outgoing);
    for (const [name, value] of Object.entries(headers)) c.header(name, value);
  };
}

async function run(c: Context, next: () => Promise<void>, call: Call | undefined, watchBody: boolean): Promise<void> {
  try {
    await next();
  } catch (error) {
    call?.answer(true);
    call?.end(false);
    throw error;
  }
  call?.answer(c.res.status >= 500);
  if (!call || !watchBody) return;
  // Hono drops the body of an answer to HEAD unread.
  if (!c.res.body || c.req.method === 'HEAD') call.end(false);
  else c.res = new Response(endingWith(c.res.body, call), c.res);
}

function endpointOf(c: Context): string {
  // `app.use` registers middleware for every method, and middleware takes `next`.
  const routes = c.req.matchedRoutes.slice(c.req.routeIndex);
  const route = routes.find(
    ({ method, handler, path }) => (method !== 'ALL' || handler.length < 2) && !isWildcard(path),
  );
  return route ? fromHono(route.path) : new URL(c.req.url).pathname;
}

function endingOfSignal(signal: AbortSignal): Ending {
  return { over: () => signal.aborted, listen: (listener) => signal.addEventListener('abort', () => listener(true)) };
}

/** Outside Node, only its body shows when a response ends. */
function endingWith(body: ReadableStream<Uint8Array>, call: Call): ReadableStream<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  body.pipeTo(writable).then(
    () => call.end(false),
    () => call.end(true),
  );
  return readable;
}

function refuse(refusal: Refusal): Response {
  return new Response(problemOf(refusal), { status: refusal.status, headers: { 'Content-Type': problemType } });
}
