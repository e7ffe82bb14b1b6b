import { asError } from './errors.js';
import type { Options } from './options.js';
import { now } from './time.js';

const warningIntervalMs = 10_000;

/** Keeps track of the work, and the failures, that no caller waits for. */
export class Background {
  readonly #onError: Options['onError'];
  readonly #running = new Set<Promise<unknown>>();
  #nextWarning = 0;

  constructor({ onError }: Options) {
    this.#onError = onError;
  }

  run(work: Promise<unknown>): void {
    const running = work.catch((error) => this.tell(error)).finally(() => this.#running.delete(running));
    this.#running.add(running);
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  tell(error: unknown): void {
    const onError = this.#onError;
    if (!onError) return this.#warn(error);
    // A callback that throws, or rejects, must not take the fallback down with it.
    new Promise((resolve) => resolve(onError(asError(error)))).catch((own) => this.#warn(own));
  }

  #warn(error: unknown): void {
    if (now() < this.#nextWarning) return;
    this.#nextWarning = now() + warningIntervalMs;
    console.warn(`headgate: ${asError(error).message}`);
  }
}
