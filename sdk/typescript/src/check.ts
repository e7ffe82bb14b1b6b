import { invalid } from './errors.js';
import { encode } from './json.js';

/** Selects counters. Every field is optional. */
export interface Subject {
  user?: string | number | undefined;
  /** One address, with or without a port. */
  ip?: string | undefined;
  method?: string | undefined;
  /** A path, a URL or a plain name. */
  endpoint?: string | undefined;
  attrs?: Record<string, string | number | boolean | undefined> | undefined;
}

export interface Amounts {
  /** 1 by default. In a check, 0 asks whether 1 would pass. */
  cost?: number | undefined;
  /** For the rules that have a `unit`. */
  units?: Record<string, number> | undefined;
}

/** Asks whether one request may go ahead. */
export interface Check extends Subject, Amounts {
  /** Lowers the rules' own `max_wait`. 0 declines to queue. */
  maxWaitMs?: number | undefined;
  /** Decides, but charges and counts nothing. */
  dryRun?: boolean | undefined;
  /** Asks for a ticket, with which `settle` corrects the amounts. */
  reserve?: boolean | undefined;
  /** Makes the same check free of charge for 60 s, and the same record for 24 hours. */
  idempotencyKey?: string | undefined;
}

/** Unknown fields are sent too: the server refuses them, so a typing mistake cannot switch a limit off. */
export function encodeCheck(check: Check): string {
  if (typeof check !== 'object' || !check || Array.isArray(check)) throw invalid('a check must be an object');
  const { maxWaitMs, dryRun, idempotencyKey } = check;
  if (maxWaitMs === undefined && dryRun === undefined && idempotencyKey === undefined) return encode({ ...check });
  const wire = {
    max_wait: maxWaitMs === undefined ? undefined : `${Math.floor(maxWaitMs)}ms`,
    dry_run: dryRun,
    idempotency_key: idempotencyKey,
  };
  return encode({ ...wire, ...check, maxWaitMs: undefined, dryRun: undefined, idempotencyKey: undefined });
}

/** Whether an earlier answer may stand in for this check's own. */
export const isRepeatable = (check: Check) => !check.dryRun && !check.idempotencyKey;

/** What a request used that never ran. */
export function refund(check: Check): Amounts {
  if (!check.reserve) return {};
  return { cost: 0, units: Object.fromEntries(Object.keys(check.units ?? {}).map((unit) => [unit, 0])) };
}

/** A check as it is sent. Two with the same `id` are identical. */
export interface Asked {
  id: string;
  key: string;
  body: string;
}

/** Larger checks always go to the server, which bounds the memory of what is kept. */
export const maxKeptSize = 2048;
