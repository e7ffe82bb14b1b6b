import type { Background } from './background.js';
import { isFields } from './json.js';
import { now } from './time.js';
import type { Transport } from './transport.js';

const maxEntries = 100;

export interface Grant {
  ticket: string;
  checks: number;
  until: number;
}

interface Take {
  entry: string;
  answer(grant: Grant | undefined): void;
}

interface Errands {
  takes: Take[];
  returns: string[];
}

/** Takes and returns leases. What one key asks for in the same turn of the event loop goes in one call. */
export class LeaseCalls {
  readonly #errands = new Map<string, Errands>();

  constructor(
    private readonly transport: Transport,
    private readonly background: Background,
  ) {}

  /** The answer is undefined if the server gave nothing, or the call failed. */
  take(key: string, body: string, checks: number, answer: Take['answer']): void {
    this.#errandsOf(key).takes.push({ entry: `{"check":${body},"checks":${checks}}`, answer });
  }

  giveBack(key: string, ticket: string, used: number): void {
    this.#errandsOf(key).returns.push(JSON.stringify({ ticket, used }));
  }

  #errandsOf(key: string): Errands {
    const errands = this.#errands.get(key) ?? { takes: [], returns: [] };
    if (!this.#errands.has(key)) this.background.run(Promise.resolve().then(() => this.#flush(key, errands)));
    this.#errands.set(key, errands);
    return errands;
  }

  #flush(key: string, { takes, returns }: Errands): void {
    this.#errands.delete(key);
    while (takes.length + returns.length > 0) {
      this.background.run(this.#send(key, takes.splice(0, maxEntries), returns.splice(0, maxEntries)));
    }
  }

  async #send(key: string, takes: Take[], returns: string[]): Promise<void> {
    const body = `{"take":[${takes.map((take) => take.entry).join()}],"return":[${returns.join()}]}`;
    const sentAt = now();
    let leases: unknown;
    try {
      leases = (await this.transport.send(key, '/v1/leases', body)).body.leases;
    } finally {
      takes.forEach((take, i) => take.answer(Array.isArray(leases) ? readGrant(leases[i], sentAt) : undefined));
    }
  }
}

function readGrant(lease: unknown, sentAt: number): Grant | undefined {
  if (!isFields(lease) || typeof lease.ticket !== 'string' || !(Number(lease.checks) > 0)) return undefined;
  return { ticket: lease.ticket, checks: Number(lease.checks), until: sentAt + (Number(lease.ttl_ms) || 0) };
}
