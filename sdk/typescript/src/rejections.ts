import type { Background } from './background.js';
import type { Asked } from './check.js';
import { aged, type Decision } from './decision.js';
import { takeChunk } from './json.js';
import { Recent } from './recent.js';
import { later, now } from './time.js';
import type { Transport } from './transport.js';

const longestRepeatMs = 1000;
const reportAfterMs = 500;
const maxEntries = 1000;
const maxUnreported = 10_000;

interface Rejection extends Asked {
  decision: Decision;
  sentAt: number;
  until: number;
}

/** Repeats the rejections that the server says may be repeated, and reports how often. */
export class Rejections {
  readonly #remembered = new Recent<Rejection>(5000);
  #unreported = new Map<Rejection, number>();
  #cancelReport: (() => void) | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly background: Background,
  ) {}

  note(asked: Asked, decision: Decision, sentAt: number): void {
    if (decision.allowed || !decision.repeatForMs) return this.#remembered.delete(asked.id);
    const until = sentAt + Math.min(decision.repeatForMs, longestRepeatMs);
    this.#remembered.set(asked.id, { ...asked, decision, sentAt, until });
  }

  repeat(id: string): Decision | undefined {
    const rejection = this.#remembered.get(id);
    if (!rejection) return undefined;
    const at = now();
    if (at >= rejection.until) return undefined;
    this.#unreported.set(rejection, (this.#unreported.get(rejection) ?? 0) + 1);
    this.#cancelReport ??= later(reportAfterMs, () => this.report());
    if (this.#unreported.size >= maxUnreported) this.report();
    return aged(rejection.decision, at - rejection.sentAt);
  }

  /** A report that fails is not sent again, since it may have been counted. */
  report(): void {
    this.#cancelReport?.();
    this.#cancelReport = undefined;
    for (const [key, entries] of entriesByKey(this.#unreported)) {
      while (entries.length > 0) {
        const body = `{"rejections":[${takeChunk(entries, maxEntries, String).join()}]}`;
        this.background.run(this.transport.send(key, '/v1/rejections', body));
      }
    }
    this.#unreported = new Map();
  }
}

function entriesByKey(counts: Map<Rejection, number>): Map<string, string[]> {
  const byKey = new Map<string, string[]>();
  for (const [{ key, body, decision }, count] of counts) {
    const entries = byKey.get(key) ?? [];
    const rest = JSON.stringify({ rule: decision.rule, reason: decision.reason, count });
    entries.push(`{"check":${body},${rest.slice(1)}`);
    byKey.set(key, entries);
  }
  return byKey;
}
