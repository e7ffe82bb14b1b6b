import { now } from './time.js';

const tolerated = 3;
const probeIntervalMs = 1000;

/** Stops calls from waiting for a server that is down. */
export class Breaker {
  #outages = 0;
  #nextProbe = 0;

  /** Whether a call may go. While the server is down, one each second does. */
  admit(): boolean {
    if (this.#outages < tolerated) return true;
    if (now() < this.#nextProbe) return false;
    this.#nextProbe = now() + probeIntervalMs;
    return true;
  }

  note(outage: boolean): void {
    this.#outages = outage ? this.#outages + 1 : 0;
    if (this.#outages === tolerated) this.#nextProbe = now() + probeIntervalMs;
  }
}
