import type { Check } from './check.js';
import type { Decision } from './decision.js';
import type { HeadgateError } from './errors.js';
import { readFallback, type LocalLimit, type Options } from './options.js';
import { Recent } from './recent.js';
import { now } from './time.js';

type Verdict = Omit<Decision, 'rules'>;

/** Decides in Headgate's place during an outage. */
export class Fallback {
  readonly #policy: 'allow' | 'deny' | LocalLimit;
  readonly #buckets = new Recent<{ tokens: number; at: number }>(10_000);

  constructor(options: Options) {
    this.#policy = readFallback(options);
  }

  decide(check: Check, failure: HeadgateError): Decision {
    const policy = this.#policy;
    if (policy === 'allow') return { allowed: true, rules: [], failure };
    if (policy === 'deny') return { allowed: false, reason: 'undecided', rules: [], failure };
    return { ...this.#spend(check, policy), rules: [], failure };
  }

  #spend(check: Check, { limit, periodMs }: LocalLimit): Verdict {
    const [subject, at, cost] = [subjectOf(check), now(), Math.max(check.cost ?? 1, 0)];
    const bucket = this.#buckets.get(subject) ?? { tokens: limit, at };
    const tokens = Math.min(limit, bucket.tokens + ((at - bucket.at) * limit) / periodMs);
    const lacking = Math.max(cost, 1) - tokens;
    this.#buckets.set(subject, { tokens: lacking > 0 || check.dryRun ? tokens : tokens - cost, at });
    if (lacking <= 0) return { allowed: true };
    return { allowed: false, reason: 'rate_limited', retryAfterMs: Math.ceil((lacking * periodMs) / limit) };
  }
}

function subjectOf({ user, ip }: Check): string {
  const name = String(user ?? '');
  return name ? `user ${name.slice(0, 1024)}` : `ip ${bareAddress(String(ip ?? '').slice(0, 64))}`;
}

/** A new port for each connection must not give a new counter. */
function bareAddress(ip: string): string {
  const address = /^\[(.*)\]/.exec(ip)?.[1] ?? /^([\d.]+):\d+$/.exec(ip)?.[1] ?? ip;
  return address.toLowerCase().replace(/^::ffff:(?=\d+\.)|%.*/g, '');
}
