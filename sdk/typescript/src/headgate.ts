import { encodeCheck, type Amounts, type Check, type Subject } from './check.js';
import { Core } from './core.js';
import type { Decision } from './decision.js';
import { isOutage, noAnswer, type HeadgateError } from './errors.js';
import type { Hold, Report } from './hold.js';
import { environment, type Options } from './options.js';
import { quotaPath, readCounters, type Quota, type Recorded } from './quota.js';
import { Tickets } from './tickets.js';
import { now, sleep } from './time.js';

export interface WaitOptions {
  /** Ends the wait with the signal's reason. The check's slots are freed, and its reservation is refunded. */
  signal?: AbortSignal | undefined;
}

/** What the work in `reserve` is given. */
export interface Reservation {
  readonly decision: Decision;
  /** Sets what the work has used in all. An amount that is never set stays as it was reserved. */
  use(amounts: Amounts): void;
  /** Raises the reservation to new totals. If they do not fit, the decision is a rejection. */
  grow(totals: Amounts): Promise<Decision>;
}

/** The decision on a reservation and, if the work ran, what it returned. */
export type Reserved<T> = Decision & ({ allowed: true; value: T } | { allowed: false; value?: undefined });

const shortestPauseMs = 10;

/**
 * Calls Headgate with one API key. Make one and share it. A check ends in one of three ways:
 *
 * - Headgate decides. A rejection is a decision too.
 * - Headgate is unreachable, slow or overloaded. The client decides by `onFailure`, and sets `failure`.
 * - The call is at fault, by a wrong key, bad input or a wrong URL. That throws a `HeadgateError`.
 */
export class Headgate {
  readonly #core: Core;
  readonly #key: string;

  constructor(options?: Options);
  /** @internal */
  constructor(options: Options, shared: Core);
  constructor(options: Options = {}, shared?: Core) {
    this.#core = shared ?? new Core(options);
    this.#key = (options.key ?? environment('HEADGATE_KEY') ?? '').trim();
  }

  /** A client for another key. It is cheap, and shares all else with this one. See `tenant`. */
  withKey(key: string | undefined): Headgate {
    // A caller who brings no key must not get the one from the environment.
    return new Headgate({ key: key ?? '' }, this.#core);
  }

  /** Decides and charges one request. If the decision has `waitMs`, the caller must sit it out; `wait` does so. */
  check(check: Check = {}): Promise<Decision> {
    return this.#core.check(this.#key, check);
  }

  /** Decides up to 1,000 checks in one call. A bad check fails alone, with an error in place of its decision. */
  batch(checks: readonly Check[]): Promise<(Decision | HeadgateError)[]> {
    return this.#core.batch(this.#key, checks);
  }

  /**
   * Like `check`, but resolves only when an allowed request's turn has come. It does not retry a rejection, except
   * that a visitor in a waiting room keeps asking, for `maxWaitMs` at most.
   */
  async wait(check: Check = {}, { signal }: WaitOptions = {}): Promise<Decision> {
    const decision = await this.#queue(check, signal);
    const hold = this.hold(decision);
    await sleep(decision.waitMs ?? 0, signal);
    if (signal?.aborted) hold.giveUp(check);
    hold.stop();
    signal?.throwIfAborted();
    return decision;
  }

  /** Reserves an estimate and, if that is allowed, runs the work. Renews meanwhile, and settles even if it throws. */
  async reserve<T>(
    check: Check,
    work: (reservation: Reservation) => T | Promise<T>,
    options?: WaitOptions,
  ): Promise<Reserved<T>> {
    const decision = await this.wait({ ...check, reserve: true }, options);
    if (!decision.allowed) return { ...decision, allowed: false };
    const [hold, began] = [this.hold(decision), now()];
    let used: Amounts = {};
    const use = (more: Amounts) => void (used = merge(used, more));
    const grow = (totals: Amounts) => this.#renew(decision.ticket, totals, check);
    const settle = (failed: boolean) =>
      hold.settle({ ...used, failed, latencyMs: now() - began }).catch((error: unknown) => {
        // Neither may hide the work's own error or its result.
        if (!failed && !isOutage(error)) throw error;
        this.tell(error);
      });
    let value: T;
    try {
      value = await work({ decision, use, grow });
    } catch (error) {
      await settle(true);
      throw error;
    }
    await settle(false);
    return { ...decision, allowed: true, value };
  }

  /**
   * Frees a ticket's slots, corrects its reservation and tells its breakers. False means that there was nothing to do:
   * the ticket had ended, or is absent, as that of a decision made in an outage is.
   */
  settle(ticket: string | undefined, report: Report = {}): Promise<boolean> {
    return new Tickets(this.#core.transport, this.#key).settle(ticket, report);
  }

  /**
   * Restarts the life of a ticket's slots, and raises its reservation to any totals given. It ends as a check does.
   * Once the slots have ended it throws, with status 404.
   */
  renew(ticket: string | undefined, totals: Amounts = {}): Promise<Decision> {
    return this.#renew(ticket, totals, {});
  }

  /** Charges usage that has happened, whatever the limits say. It never fails open: unless it throws, it has charged. */
  async record(usage: Check): Promise<Recorded> {
    return readCounters(await this.#core.transport.send(this.#key, '/v1/record', encodeCheck(usage)));
  }

  /** Reads counters, and charges nothing. */
  async quota(subject: Subject = {}): Promise<Quota> {
    return readCounters(await this.#core.transport.send(this.#key, quotaPath(subject)));
  }

  /** Returns leases, reports remembered rejections and waits for settlements. Later checks all go to the server. */
  close(): Promise<void> {
    return this.#core.close();
  }

  /** @internal */
  hold(decision: Decision): Hold {
    return this.#core.hold(this.#key, decision);
  }

  /** @internal */
  tell(error: unknown): void {
    this.#core.background.tell(error);
  }

  /** @internal */
  get tenant(): string | undefined {
    return this.#core.transport.tenant;
  }

  async #renew(ticket: string | undefined, totals: Amounts, subject: Check): Promise<Decision> {
    try {
      if (!ticket) throw noAnswer('the reservation has no ticket to renew');
      return await new Tickets(this.#core.transport, this.#key).renew(ticket, totals);
    } catch (error) {
      return { ...this.#core.decideAlone({ ...subject, cost: 0 }, error), ticket };
    }
  }

  async #queue(check: Check, signal: AbortSignal | undefined): Promise<Decision> {
    signal?.throwIfAborted();
    const giveUpAt = now() + (check.maxWaitMs ?? Infinity);
    let decision = await this.check(check);
    while (decision.reason === 'queued' && !check.dryRun) {
      const pause = Math.max(decision.retryAfterMs ?? 0, shortestPauseMs);
      if (now() + pause > giveUpAt) break;
      await sleep(pause, signal);
      signal?.throwIfAborted();
      const next = await this.check(check);
      // Failing open would let the whole queue in at once.
      if (next.failure) break;
      decision = next;
    }
    return decision;
  }
}

function merge(used: Amounts, more: Amounts): Amounts {
  return { ...used, ...more, units: more.units ? { ...used.units, ...more.units } : used.units };
}
