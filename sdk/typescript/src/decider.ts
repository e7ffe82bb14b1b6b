import { readDecision, type Decision } from './decision.js';
import { HeadgateError, tooLarge } from './errors.js';
import { isFields, maxListSize, sizeOf, type Fields } from './json.js';
import { Recent } from './recent.js';
import { failureOf, type Transport } from './transport.js';

export const maxBatch = 1000;

const policyId = ({ plan, owner, rule, limit }: Fields) => JSON.stringify([plan, owner, rule, limit]);

/** Has the server decide encoded checks. */
export class Decider {
  readonly #transport: Transport;
  /** A batch has no headers, so its decisions take the `RateLimit-Policy` last seen for their rule. */
  readonly #policies = new Recent<string>(1000);

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async one(key: string, body: string): Promise<Decision> {
    const reply = await this.#transport.send(key, '/v1/check', body);
    const policy = reply.headers.get('RateLimit-Policy');
    const decision = readDecision(reply.body, policy);
    if (!decision) throw failureOf(reply);
    if (policy) this.#policies.set(policyId(reply.body), policy);
    return decision;
  }

  async many(key: string, bodies: string[]): Promise<(Decision | HeadgateError)[]> {
    const body = `{"checks":[${bodies.join()}]}`;
    if (bodies.length > maxBatch || sizeOf(body) > maxListSize) {
      throw tooLarge('a batch must have at most 1,000 checks, in 1 MiB');
    }
    const reply = await this.#transport.send(key, '/v1/check/batch', body);
    const entries = Array.isArray(reply.body.decisions) ? reply.body.decisions.filter(isFields) : [];
    if (entries.length !== bodies.length) throw failureOf(reply);
    return entries.map((entry) => {
      if (isFields(entry.error)) return failureOf({ status: Number(entry.error.status), body: entry.error });
      return readDecision(entry, this.#policies.get(policyId(entry))) ?? failureOf(reply);
    });
  }
}
