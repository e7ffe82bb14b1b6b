import { Background } from './background.js';
import { encodeCheck, isRepeatable, maxKeptSize, type Check } from './check.js';
import { Decider } from './decider.js';
import type { Decision } from './decision.js';
import { HeadgateError, isOutage } from './errors.js';
import { Fallback } from './fallback.js';
import { Hold } from './hold.js';
import { parse } from './json.js';
import { LeaseCalls } from './lease-calls.js';
import { Leases } from './leases.js';
import type { Options } from './options.js';
import { Rejections } from './rejections.js';
import { Sharing } from './sharing.js';
import { Tickets } from './tickets.js';
import { now } from './time.js';
import { requireKey, Transport } from './transport.js';

/** The state that a client shares with those made by its `withKey`, and the way of a check through it. */
export class Core {
  readonly transport: Transport;
  readonly background: Background;
  readonly #fallback: Fallback;
  readonly #decider: Decider;
  readonly #sharing: Sharing;
  readonly #rejections: Rejections;
  readonly #leases: Leases;
  #closed = false;

  constructor(options: Options) {
    this.transport = new Transport(options);
    this.background = new Background(options);
    this.#fallback = new Fallback(options);
    this.#decider = new Decider(this.transport);
    this.#rejections = new Rejections(this.transport, this.background);
    this.#leases = new Leases(new LeaseCalls(this.transport, this.background));
    this.#sharing = new Sharing(this.transport, this.#decider, (key, body, decision) => {
      // A retry with the same idempotency key would be given this very ticket.
      const check = parse(body);
      if (!check.idempotency_key) this.hold(key, decision).giveUp(check);
    });
  }

  async check(key: string, check: Check): Promise<Decision> {
    requireKey(key);
    const body = encodeCheck(check);
    const id = !this.#closed && isRepeatable(check) && body.length <= maxKeptSize ? `${key} ${body}` : undefined;
    const known = id && (this.#rejections.repeat(id) ?? this.#leases.spend(id));
    if (known) return known;
    const sentAt = now();
    try {
      const decision = await this.#sharing.ask(key, body);
      if (id) this.#rejections.note({ id, key, body }, decision, sentAt);
      if (id) this.#leases.note({ id, key, body }, decision);
      return decision;
    } catch (error) {
      return this.decideAlone(check, error);
    }
  }

  async batch(key: string, checks: readonly Check[]): Promise<(Decision | HeadgateError)[]> {
    const encoded = checks.map(encodeOrRefuse);
    const bodies = encoded.filter((body) => typeof body === 'string');
    const answers = await this.#decider.many(key, bodies).catch((error: unknown) => {
      if (!isOutage(error)) throw error;
      return bodies.map(() => error);
    });
    let next = 0;
    return encoded.map((body, i) => {
      const answer = typeof body === 'string' ? answers[next++]! : body;
      return answer instanceof HeadgateError && answer.outage ? this.decideAlone(checks[i]!, answer) : answer;
    });
  }

  /** Applies `onFailure` in an outage, and throws any other error as it is. */
  decideAlone(check: Check, error: unknown): Decision {
    if (!isOutage(error)) throw error;
    this.background.tell(error);
    return this.#fallback.decide(check, error);
  }

  hold(key: string, decision: Decision): Hold {
    return new Hold(new Tickets(this.transport, key), this.background, decision);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#leases.close();
    this.#rejections.report();
    await this.background.idle();
  }
}

function encodeOrRefuse(check: Check): string | HeadgateError {
  try {
    return encodeCheck(check);
  } catch (error) {
    if (error instanceof HeadgateError) return error;
    throw error;
  }
}
