import type { Schemas } from '../../api';
import { formatNumber } from '../../lib/format';
import { amountOf, invalid, wholeNumber } from '../../lib/typed';
import type { Draft, Rule } from './draft';
import { dependsOnTime } from './schedule';

/** The playground's fields, as typed. */
export type Trial = Record<
  'owner' | 'user' | 'ip' | 'method' | 'endpoint' | 'attrs' | 'units' | 'cost' | 'at' | Count,
  string
>;

type Count = 'repeat' | 'gap' | 'failures' | 'latency_ms' | 'visitors' | 'leaver';

const mostChecks = 10_000;
const longestGap = 86_400_000;

function numberWithin(trial: Trial, field: Count, least: number, most: number): number {
  const value = amountOf(trial[field]) ?? least;
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value;
  throw invalid(`/checks/0/${field}`, `Give a whole number from ${least} to ${formatNumber(most)}.`);
}

/** Reads "a=1, b=2". A comma parts two pairs only where a name follows it, so tokens=1,200 is one. */
function pairs(trial: Trial, field: 'attrs' | 'units'): [string, string][] {
  const items = trial[field].split(/,(?=[^,=]*=)/).filter((item) => item.trim() !== '');
  return items.map((item) => {
    const [, name, value] = /^([^=]+)=(.+)$/.exec(item) ?? [];
    if (!name || !value) throw invalid(`/checks/0/${field}`, `Write "${item.trim()}" as name=value.`);
    return [name.trim(), value.trim()];
  });
}

export const hasAlgorithm = (rules: Rule[], name: string) => rules.some(({ algorithm }) => algorithm === name);

/** What sets the check at an index apart from the others. */
type Variation = (index: number) => object;

/** The first calls fail, so that one series can show a breaker open and then close. */
function results(trial: Trial): Variation {
  const failures = numberWithin(trial, 'failures', 0, mostChecks);
  const latency_ms = numberWithin(trial, 'latency_ms', 0, longestGap);
  return (index) => ({ failed: index < failures, latency_ms });
}

/** The visitors take turns. The first is the user as typed. */
function visits(trial: Trial, visitors: number): Variation {
  const leaver = numberWithin(trial, 'leaver', 0, mostChecks);
  return (index) => {
    const turn = index % visitors;
    const user = trial.user.trim();
    return { user: turn === 0 ? user : `${user || 'visitor'}-${turn + 1}`, leave: index + 1 === leaver };
  };
}

function startOf({ at }: Trial, now: number): number {
  const start = at ? Date.parse(at) : now;
  if (Number.isNaN(start)) throw invalid('/checks/0/at', 'Finish the date and the time, or clear them.');
  return start;
}

/** The fields for schedules, breakers and rooms count only while the draft has one, since they are hidden otherwise. */
export function timeline(trial: Trial, draft: Draft, now: number): object[] {
  const check = {
    owner: trial.owner.trim(),
    user: trial.user.trim(),
    ip: trial.ip.trim(),
    method: trial.method.trim(),
    endpoint: trial.endpoint.trim(),
    cost: wholeNumber(trial.cost, '/checks/0/cost'),
    attrs: Object.fromEntries(pairs(trial, 'attrs')),
    units: Object.fromEntries(
      pairs(trial, 'units').map(([name, amount]) => [name, wholeNumber(amount, '/checks/0/units')]),
    ),
  };
  const gap = numberWithin(trial, 'gap', 0, longestGap);
  const start = dependsOnTime(draft) ? startOf(trial, now) : now;
  const hasRoom = hasAlgorithm(draft.rules, 'waiting_room');
  const visitors = hasRoom ? numberWithin(trial, 'visitors', 1, mostChecks) : 1;
  const visit = hasRoom ? visits(trial, visitors) : undefined;
  const result = hasAlgorithm(draft.rules, 'breaker') ? results(trial) : undefined;
  const length = Math.max(numberWithin(trial, 'repeat', 1, mostChecks), visitors);
  return Array.from({ length }, (_, index) => ({
    ...check,
    ...visit?.(index),
    ...result?.(index),
    at: new Date(start + index * gap).toISOString(),
  }));
}

/** The credit that a trial starts with, as typed, by the name of its rule. */
export type Credits = Map<string, string>;

export const creditRules = (rules: Rule[]) => rules.flatMap(({ name, credits }) => (credits && name ? [name] : []));

export const creditPointer = (index: number) => `/credits/${index}`;

export function grantsOf(rules: Rule[], credits: Credits, owner: string): Schemas['SimulatedGrant'][] {
  return creditRules(rules).flatMap((rule, index) => {
    const amount = wholeNumber(credits.get(rule) ?? '', creditPointer(index));
    return amount ? [{ rule, amount, owner: owner.trim() || undefined }] : [];
  });
}
