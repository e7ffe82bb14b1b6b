import type { Request, RequestHandler, Response } from 'express';
import { endpointOf } from './express-route.js';
import { Gate, type LimitOptions } from './gate.js';
import type { Headgate } from './headgate.js';
import { endingOf, watchHead } from './node-response.js';
import { problemOf, problemType, type Refusal } from './refusal.js';

export interface ExpressOptions extends LimitOptions<Request> {
  /** Answers a refused request, in place of the default problem. The rate-limit headers are set already. */
  refuse?: (refusal: Refusal, request: Request, response: Response) => unknown;
}

/** Limits an app, a router or a route. The address follows `trust proxy`. The decision is `res.locals.headgate`. */
export function rateLimit(headgate: Headgate, options: ExpressOptions = {}): RequestHandler {
  const gate = new Gate(headgate, options);

  async function admit(request: Request, response: Response): Promise<boolean> {
    const { headers, decision, refusal, call, gone } = await gate.admit(request, {
      method: request.method,
      endpoint: endpointOf(request, middleware),
      // A Unix socket's peer has no address.
      ip: request.ip ?? '127.0.0.1',
      header: (name) => request.headers[name],
      ending: endingOf(response),
    });
    if (gone || response.headersSent) return false;
    response.set(headers);
    response.locals.headgate = decision;
    if (call) watchHead(response, call);
    if (refusal) await (options.refuse ?? refuse)(refusal, request, response);
    return !refusal;
  }

  // Express 4 does not look at a returned promise.
  const middleware: RequestHandler = (request, response, next) => {
    admit(request, response).then((admitted) => admitted && next(), next);
  };
  return middleware;
}

function refuse(refusal: Refusal, _: Request, response: Response): void {
  response.status(refusal.status).setHeader('Content-Type', problemType).end(problemOf(refusal));
}
