import type { Check } from './check.js';
import type { Hold } from './hold.js';
import { now } from './time.js';

/** One request that holds a ticket. It settles once, however the request ends. */
export class Call {
  #began: number | undefined;
  #latencyMs: number | undefined;
  #failed = false;

  constructor(
    private readonly hold: Hold,
    private readonly check: Check,
  ) {}

  begin(): void {
    this.#began = now();
  }

  /** The response has begun. The first call sets the latency, so that a long download is not slow. */
  answer(failed: boolean): void {
    this.#latencyMs ??= now() - (this.#began ?? now());
    this.#failed ||= failed;
  }

  end(abandoned: boolean): void {
    if (this.#began === undefined) return this.hold.giveUp(this.check);
    this.answer(false);
    this.hold.release({ failed: this.#failed, latencyMs: this.#latencyMs, abandoned });
  }
}

/** The end of a response, as a framework shows it. */
export interface Ending {
  /** Whether it is too late to answer. */
  over(): boolean;
  /** Calls back when the response has ended, or its caller has hung up. */
  listen(listener: (abandoned: boolean) => void): void;
}
