import type { Amounts } from './check.js';
import { readDecision, type Decision } from './decision.js';
import type { Report } from './hold.js';
import { encode } from './json.js';
import { failureOf, type Transport } from './transport.js';

/** One key's calls on tickets. */
export class Tickets {
  readonly #transport: Transport;
  readonly #key: string;

  constructor(transport: Transport, key: string) {
    this.#transport = transport;
    this.#key = key;
  }

  async settle(ticket: string | undefined, { failed, abandoned, latencyMs, ...amounts }: Report): Promise<boolean> {
    if (!ticket) return false;
    // An older server refuses these fields, even when they are false.
    const outcome = { failed: failed || undefined, abandoned: abandoned || undefined, latency_ms: latencyMs };
    const reply = await this.#transport.send(this.#key, '/v1/settle', encode({ ticket, ...amounts, ...outcome }));
    if (typeof reply.body.settled !== 'boolean') throw failureOf(reply);
    return reply.body.settled;
  }

  async renew(ticket: string, totals: Amounts): Promise<Decision> {
    const reply = await this.#transport.send(this.#key, '/v1/renew', encode({ ticket, ...totals }));
    const rejection = readDecision(reply.body, reply.headers.get('RateLimit-Policy'));
    if (rejection) return { ...rejection, ticket };
    // Some other server's 200 must not allow anything.
    if (typeof reply.body.slot_ttl_ms !== 'number') throw failureOf(reply);
    return { allowed: true, rules: [], ticket, slotTtlMs: reply.body.slot_ttl_ms };
  }
}
