import type { Schemas } from '../../api';
import { formatDuration, formatNumber } from '../../lib/format';
import { amountOf, invalid, wholeNumber } from '../../lib/typed';
import { type Rule } from './draft';
import { neededText } from './sentences';

/** The playground's fields, as typed. */
export type Trial = Record<
  'owner' | 'user' | 'ip' | 'method' | 'endpoint' | 'attrs' | 'units' | 'cost' | 'repeat' | 'gap',
  string
>;

const mostChecks = 10_000;
const longestGap = 86_400_000;

function numberWithin(trial: Trial, field: 'repeat' | 'gap', least: number, most: number): number {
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

export function timeline(trial: Trial, start: number): object[] {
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
  const length = numberWithin(trial, 'repeat', 1, mostChecks);
  return Array.from({ length }, (_, index) => ({ ...check, at: new Date(start + index * gap).toISOString() }));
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

type Decision = Schemas['Decision'];

/** Why the check passed or did not. */
export function explanation({ reason, rule, rules, wait_ms, retry_after_ms = 0, remaining = 0 }: Decision): string {
  switch (reason) {
    case 'denied':
      return 'It is on the deny list.';
    case 'disabled':
      return 'Its key is disabled, or its owner is suspended.';
    case 'cost_exceeds_limit':
      return `It asks for more than ${rule} can ever give, so waiting will not help.`;
    case 'rate_limited':
      return `The limit of ${rule} is used up. It would pass after ${formatDuration(retry_after_ms)}.`;
  }
  if (wait_ms) return `The caller must first wait ${formatDuration(wait_ms)} for its turn.`;
  if (rule) return `The tightest rule is ${rule}, with ${formatNumber(remaining)} left.`;
  return rules.length > 0
    ? 'Only shadow rules apply, and they never reject.'
    : 'No rule applies to it, or it is on the allow list.';
}

export interface Verdict {
  label: string;
  tone: 'success' | 'danger' | 'warning' | 'neutral';
  note: string;
}

/** With credit or overage, what is left is no part of the limit alone. */
function roomText({ remaining, limit, credits, overage }: Schemas['RuleDecision']): string {
  if (overage === undefined) return `${formatNumber(remaining)} of ${formatNumber(limit)} left`;
  const balance = credits !== undefined && `${formatNumber(credits)} of it credit`;
  const drawn = overage > 0 && `${formatNumber(overage)} of overage used`;
  return [`${formatNumber(remaining)} left`, balance, drawn].filter(Boolean).join(', ');
}

/** What one rule made of the check. */
export function verdictOf(rule: Rule, decision: Decision): Verdict {
  const result = decision.rules.find(({ name }) => name === rule.name);
  if (result) {
    const note = roomText(result);
    if (result.allowed) return { label: 'Passes', tone: 'success', note };
    return result.shadow
      ? { label: 'Would reject', tone: 'warning', note }
      : { label: 'Rejects', tone: 'danger', note };
  }
  if (decision.skipped?.includes(rule.name ?? '')) {
    return { label: 'Skipped', tone: 'warning', note: `The check has no ${neededText(rule)}` };
  }
  return { label: 'Does not apply', tone: 'neutral', note: '' };
}
