import { maxBatch, type Decider } from './decider.js';
import type { Decision } from './decision.js';
import { asError } from './errors.js';
import { takeChunk } from './json.js';
import { deadline } from './time.js';
import type { Transport } from './transport.js';

/** With only one, a check would wait out another's whole round trip, and a distant server would seem to be down. */
const maxInFlight = 4;

interface Waiter {
  body: string;
  late: boolean;
  answer(result: Decision | Error): void;
}

/** One key's calls. It exists only while there are some. */
interface Lane {
  key: string;
  inFlight: number;
  waiting: Waiter[];
}

/** Is given a decision that came after its caller's time limit. */
type OnLate = (key: string, body: string, decision: Decision) => void;

/** Sends the checks that are made while a call is in flight together. */
export class Sharing {
  readonly #lanes = new Map<string, Lane>();

  constructor(
    private readonly transport: Transport,
    private readonly decider: Decider,
    private readonly onLate: OnLate,
  ) {}

  async ask(key: string, body: string): Promise<Decision> {
    const busy = this.#lanes.get(key);
    if (busy) return this.#join(busy, body);
    const lane: Lane = { key, inFlight: 1, waiting: [] };
    this.#lanes.set(key, lane);
    try {
      return await this.decider.one(key, body);
    } finally {
      this.#ended(lane);
    }
  }

  #join(lane: Lane, body: string): Promise<Decision> {
    return new Promise((resolve, reject) => {
      // The time limit runs from now, not from when the batch leaves.
      const cancel = deadline(this.transport.timeoutMs, () => {
        waiter.late = true;
        reject(this.transport.timedOut());
      });
      const answer = (result: Decision | Error) => {
        cancel();
        if (result instanceof Error) reject(result);
        else if (waiter.late) this.onLate(lane.key, body, result);
        else resolve(result);
      };
      const waiter: Waiter = { body, late: false, answer };
      if (lane.waiting.push(waiter) === 1) queueMicrotask(() => this.#drain(lane));
    });
  }

  #ended(lane: Lane): void {
    lane.inFlight--;
    this.#drain(lane);
    if (lane.inFlight === 0) this.#lanes.delete(lane.key);
  }

  #drain(lane: Lane): void {
    lane.waiting = lane.waiting.filter((waiter) => !waiter.late);
    while (lane.waiting.length > 0 && lane.inFlight < maxInFlight) {
      lane.inFlight++;
      const batch = takeChunk(lane.waiting, maxBatch, (waiter) => waiter.body);
      void this.#send(lane.key, batch).finally(() => this.#ended(lane));
    }
  }

  async #send(key: string, batch: Waiter[]): Promise<void> {
    const bodies = batch.map((waiter) => waiter.body);
    try {
      const results =
        bodies.length > 1 ? await this.decider.many(key, bodies) : [await this.decider.one(key, bodies[0]!)];
      results.forEach((result, i) => batch[i]!.answer(result));
    } catch (error) {
      for (const waiter of batch) waiter.answer(asError(error));
    }
  }
}
