import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Decision } from './decision.js';
import { Gate, type LimitOptions } from './gate.js';
import type { Headgate } from './headgate.js';
import { endingOf, watchHead } from './node-response.js';
import { fromColons, isWildcard } from './patterns.js';
import { problemOf, problemType, type Refusal } from './refusal.js';

declare module 'fastify' {
  interface FastifyRequest {
    headgate?: Decision;
  }
}

export interface FastifyOptions extends LimitOptions<FastifyRequest> {
  /** Answers a refused request, in place of the default problem. The rate-limit headers are set already. */
  refuse?: (refusal: Refusal, request: FastifyRequest, reply: FastifyReply) => unknown;
}

type Hook = (request: FastifyRequest, reply: FastifyReply, done: (error?: Error) => void) => void;

/** An `onRequest` or `preHandler` hook. The address follows `trustProxy`. The decision is `request.headgate`. */
export function rateLimit(headgate: Headgate, options: FastifyOptions = {}): Hook {
  const gate = new Gate(headgate, options);

  async function admit(request: FastifyRequest, reply: FastifyReply): Promise<boolean> {
    const { headers, decision, refusal, call, gone } = await gate.admit(request, {
      method: request.method,
      endpoint: endpointOf(request),
      // A Unix socket's peer has no address.
      ip: request.ip || '127.0.0.1',
      header: (name) => request.headers[name],
      ending: endingOf(reply.raw),
    });
    if (gone) return false;
    reply.headers(headers);
    request.headgate = decision;
    if (call) watchHead(reply.raw, call);
    if (refusal) await (options.refuse ?? refuse)(refusal, request, reply);
    return !refusal;
  }

  // With a callback, a refused request cannot reach its handler even if `refuse` answers late.
  return (request, reply, done) => {
    admit(request, reply).then((admitted) => admitted && done(), done);
  };
}

function endpointOf(request: FastifyRequest): string {
  const pattern = request.routeOptions.url;
  return pattern && !isWildcard(pattern) ? fromColons(pattern) : request.url.replace(/\?.*/s, '');
}

function refuse(refusal: Refusal, _: FastifyRequest, reply: FastifyReply): void {
  reply.code(refusal.status).type(problemType).send(problemOf(refusal));
}
