import type { Asked } from './check.js';
import { aged, type Decision } from './decision.js';
import type { Grant, LeaseCalls } from './lease-calls.js';
import { Recent } from './recent.js';
import { later, now } from './time.js';

/** A check is hot once it has been allowed this often within a window. */
const hotChecks = 8;
const windowMs = 1000;
const figuresLifeMs = 1000;
const largestLease = 1_000_000;
const pauseAfterRefusalMs = 250;
/** The next lease is asked for when the last has this share of its checks, or of its time, left. */
const lowShare = 0.25;

interface Lease extends Grant {
  used: number;
  lowAt: number;
  end(): void;
}

/** One leasable check: how often it is made, and what it may spend. */
interface Account extends Asked {
  /** The server's last decision, and how many checks the client has allowed since. */
  decision: Decision;
  decidedAt: number;
  spentSince: number;
  windowStart: number;
  inWindow: number;
  inLastWindow: number;
  leases: Lease[];
  /** Infinity while a lease is being asked for. */
  nextAsk: number;
}

/** Allows hot checks out of amounts that the server has debited already. */
export class Leases {
  readonly #accounts = new Recent<Account>(5000);
  readonly #held = new Set<Lease>();
  #closed = false;

  constructor(private readonly calls: LeaseCalls) {}

  note(asked: Asked, decision: Decision): void {
    // A ticket or a turn in a queue is for one request only.
    if (!decision.allowed || !decision.leasable || decision.ticket || decision.waitMs)
      return this.#accounts.delete(asked.id);
    const at = now();
    const account = this.#accounts.get(asked.id) ?? newAccount(asked, decision, at);
    Object.assign(account, { decision, decidedAt: at, spentSince: 0 });
    this.#accounts.set(asked.id, account);
    this.#count(account, at);
  }

  spend(id: string): Decision | undefined {
    const account = this.#accounts.get(id);
    if (!account) return undefined;
    const at = now();
    // A check that reaches the server now and then keeps the figures fresh.
    if (at - account.decidedAt > figuresLifeMs) {
      account.decidedAt = at;
      return undefined;
    }
    // A busy event loop runs timers late, so the clock decides.
    while (account.leases[0] && at >= account.leases[0].until) account.leases[0].end();
    const lease = account.leases[0];
    if (!lease) return undefined;
    if (++lease.used >= lease.checks) lease.end();
    account.spentSince++;
    this.#count(account, at);
    return estimate(account, at);
  }

  /** Returns every lease, and takes no more. */
  close(): void {
    this.#closed = true;
    for (const lease of this.#held) lease.end();
  }

  #count(account: Account, at: number): void {
    if (at - account.windowStart >= windowMs) {
      account.inLastWindow = Math.floor((account.inWindow * windowMs) / (at - account.windowStart));
      account.inWindow = 0;
      account.windowStart = at;
    }
    const pace = Math.max(++account.inWindow, account.inLastWindow);
    if (pace < hotChecks || at < account.nextAsk || this.#closed || !runsLow(account, at)) return;
    // A window that has just begun shows only a part of the demand.
    const checks = Math.min(Math.max(account.inWindow * 4, pace), largestLease);
    account.nextAsk = Infinity;
    this.calls.take(account.key, account.body, checks, (grant) => {
      account.nextAsk = grant ? 0 : now() + pauseAfterRefusalMs;
      if (grant) this.#hold(account, grant);
    });
  }

  #hold(account: Account, grant: Grant): void {
    const end = () => {
      cancel();
      this.#held.delete(lease);
      account.leases = account.leases.filter((other) => other !== lease);
      this.calls.giveBack(account.key, lease.ticket, lease.used);
    };
    const life = Math.max(grant.until - now(), 0);
    const cancel = later(life, end);
    const lease: Lease = { ...grant, used: 0, lowAt: grant.until - life * lowShare, end };
    this.#held.add(lease);
    account.leases.push(lease);
    if (this.#closed) end();
  }
}

function newAccount(asked: Asked, decision: Decision, at: number): Account {
  const window = { windowStart: at, inWindow: 0, inLastWindow: 0 };
  return { ...asked, ...window, decision, decidedAt: at, spentSince: 0, leases: [], nextAsk: 0 };
}

function runsLow({ leases }: Account, at: number): boolean {
  const lease = leases[0];
  return !lease || (leases.length === 1 && (at >= lease.lowAt || lease.used >= lease.checks * (1 - lowShare)));
}

/** The figures are the server's last, counted down: a lease does not know what other clients spend. */
function estimate({ decision, decidedAt, spentSince }: Account, at: number): Decision {
  const older = aged(decision, at - decidedAt);
  if (older.remaining === undefined) return older;
  return Object.assign(older, { remaining: Math.max(older.remaining - spentSince, 0) });
}
