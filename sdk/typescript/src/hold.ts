import type { Background } from './background.js';
import { refund, type Amounts, type Check } from './check.js';
import { hasBreaker, type Decision } from './decision.js';
import { statusOf } from './errors.js';
import type { Tickets } from './tickets.js';
import { later } from './time.js';

/** How a request went. An amount that is left out stays as it was reserved. */
export interface Report extends Amounts {
  /** For breakers. */
  failed?: boolean | undefined;
  latencyMs?: number | undefined;
  /** The request never ran, or its caller hung up. Breakers count it only if it had failed or was slow. */
  abandoned?: boolean | undefined;
}

/** Keeps a decision's slots alive until its work ends. */
export class Hold {
  #cancelRenewal: (() => void) | undefined;
  #ended = false;

  constructor(
    private readonly tickets: Tickets,
    private readonly background: Background,
    private readonly decision: Decision,
  ) {
    this.#renewLater();
  }

  /** Leaves the ticket to the caller. */
  stop(): void {
    this.#ended = true;
    this.#cancelRenewal?.();
  }

  /** Settles, unless the hold has ended. */
  async settle({ failed, latencyMs, ...rest }: Report): Promise<void> {
    if (this.#ended) return;
    this.stop();
    try {
      await this.tickets.settle(
        this.decision.ticket,
        hasBreaker(this.decision) ? { ...rest, failed, latencyMs } : rest,
      );
    } catch (error) {
      // Bad amounts must not keep the slots taken.
      if (statusOf(error) === 400) await this.tickets.settle(this.decision.ticket, {}).catch(() => false);
      throw error;
    }
  }

  /** Settles in the background. If that fails, the slots end with their ttl. */
  release(report: Report): void {
    this.background.run(this.settle(report));
  }

  /** Releases the ticket of a request that never ran. */
  giveUp(check: Check): void {
    this.release({ ...refund(check), abandoned: true });
  }

  #renewLater(): void {
    const { ticket, slotTtlMs } = this.decision;
    if (!ticket || !slotTtlMs || this.#ended) return;
    // At a third of the slot's life, one renewal can be lost.
    this.#cancelRenewal = later(slotTtlMs / 3, () => this.background.run(this.#renew(ticket)));
  }

  async #renew(ticket: string): Promise<void> {
    try {
      await this.tickets.renew(ticket, {});
    } catch (error) {
      if (this.#ended) return;
      this.background.tell(error);
      if (statusOf(error) === 404) return;
    }
    this.#renewLater();
  }
}
