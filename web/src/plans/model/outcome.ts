import type { Schemas } from '../../api';
import { formatDuration, formatNumber } from '../../lib/format';
import { breakerStates, reasonName } from '../../lib/reasons';
import type { Rule } from './draft';
import { neededText } from './sentences';

type Decision = Schemas['Decision'];

function queueText({ rule, position, estimated_wait_ms, retry_after_ms = 0 }: Decision): string {
  const place = position
    ? `The visitor is number ${formatNumber(position)} in the queue of ${rule}.`
    : `The room ${rule} has not opened, so the visitor has no position yet.`;
  const estimate = estimated_wait_ms ? ` The wait is about ${formatDuration(estimated_wait_ms)}.` : '';
  return `${place}${estimate} They should ask again after ${formatDuration(retry_after_ms)}.`;
}

function breakerRefusal({ rule, rules }: Decision, retry: string): string {
  return rules.find(({ name }) => name === rule)?.state === 'half_open'
    ? `The breaker ${rule} is waiting for its probes to report.`
    : `The breaker ${rule} is open. A probe would pass after ${retry}.`;
}

/** Why the check passed or did not. */
export function explanation(decision: Decision): string {
  const { reason, rule, rules, wait_ms, retry_after_ms = 0, remaining = 0 } = decision;
  const retry = formatDuration(retry_after_ms);
  switch (reason) {
    case 'denied':
      return `It is on the deny list${retry_after_ms ? ` for another ${retry}` : ''}.`;
    case 'disabled':
      return 'Its key is disabled, or its owner is suspended.';
    case 'cost_exceeds_limit':
      return `It asks for more than ${rule} can ever give, so waiting will not help.`;
    case 'rate_limited':
      return `The limit of ${rule} is used up. It would pass after ${retry}.`;
    case 'banned':
      return `Its subject is banned under ${rule}. It would pass after ${retry}.`;
    case 'circuit_open':
      return breakerRefusal(decision, retry);
    case 'queued':
      return queueText(decision);
    case 'queue_full':
      return `The queue of ${rule} is full. The visitor may try again after ${retry}.`;
    case 'handoff_failed':
      return 'Kafka did not confirm its record, so its charge was given back.';
  }
  if (wait_ms) return `The caller must first wait ${formatDuration(wait_ms)} for its turn.`;
  if (rule) return `The tightest rule is ${rule}, with ${formatNumber(remaining)} left.`;
  if (rules.some(({ shadow }) => !shadow)) return 'No breaker or waiting room holds it back.';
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

function noteOf(rule: Rule, result: Schemas['RuleDecision']): string {
  if (result.state) return breakerStates[result.state].label;
  if (rule.algorithm !== 'waiting_room') return roomText(result);
  return `${formatNumber(result.remaining)} of ${formatNumber(result.limit)} seats free`;
}

/** What one rule made of the check. */
export function verdictOf(rule: Rule, decision: Decision): Verdict {
  const result = decision.rules.find(({ name }) => name === rule.name);
  if (result) {
    const note = noteOf(rule, result);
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

/** Checks in a row that fared alike, by their indexes. */
export interface Run {
  first: number;
  last: number;
  fate: string;
}

function fateOf({ allowed, reason, position, rules }: Decision): string {
  if (!allowed) return position ? `Queued at ${formatNumber(position)}` : reasonName(reason);
  return rules.some(({ state }) => state === 'half_open') ? 'Allowed as a probe' : 'Allowed';
}

export function runsOf(decisions: Decision[]): Run[] {
  const runs: Run[] = [];
  for (const [index, decision] of decisions.entries()) {
    const [run, fate] = [runs.at(-1), fateOf(decision)];
    if (run?.fate === fate) run.last = index;
    else runs.push({ first: index, last: index, fate });
  }
  return runs;
}

export function runText({ first, last, fate }: Run): string {
  const [from, to] = [formatNumber(first + 1), formatNumber(last + 1)];
  return `${first === last ? `Check ${from}` : `Checks ${from}–${to}`}: ${fate}`;
}
