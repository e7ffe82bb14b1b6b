import type { Schemas } from '../api';
import { invalid, wholeNumber } from '../lib/typed';
import { type Alert, percentOf } from './lists';

export const defaultThresholds = { reject_rate: '5', quota: '80', breaker: '' };

/** An alert on a balance or on overage has no threshold, so it offers the default in case it is changed to usage. */
function thresholdText(alert?: Alert): string {
  if (!alert) return defaultThresholds.reject_rate;
  return (alert.on ?? 'usage') === 'usage' ? `${percentOf(alert.threshold)}` : defaultThresholds.quota;
}

/** An alert as it is typed. */
export function draftOf(alert?: Alert) {
  return {
    name: alert?.name ?? '',
    type: alert?.type ?? 'reject_rate',
    on: alert?.on ?? 'usage',
    below: `${alert?.below ?? ''}`,
    threshold: thresholdText(alert),
    window: alert?.window ?? '5m',
    min_checks: `${alert ? (alert.min_checks ?? 0) : 20}`,
    hold: alert?.hold ?? '',
    remind_every: alert?.remind_every ?? '',
    plan: alert?.plan ?? '',
    rule: alert?.rule ?? '',
    key: alert?.key ?? '',
    channels: alert?.channels ?? null,
  };
}

export type Draft = ReturnType<typeof draftOf>;

function shareOf(typed: string): number {
  const digits = /^\s*(\d*[.,]?\d+)\s*%?\s*$/.exec(typed)?.[1];
  const share = Number(`${digits?.replace(',', '.')}e-2`);
  if (!(share <= 1)) throw invalid('/threshold', 'Enter a percentage from 0 to 100.');
  return share;
}

const orNull = (typed: string) => typed.trim() || null;

function quotaLineOf({ on, below, threshold }: Draft): Schemas['AlertFields'] {
  if (on === 'usage') return { on, threshold: shareOf(threshold) };
  return on === 'balance' ? { on, below: wholeNumber(below, '/below') } : { on };
}

export function bodyOf(draft: Draft): Schemas['AlertFields'] {
  const { name, type, channels } = draft;
  const scope = { plan: orNull(draft.plan), rule: orNull(draft.rule), key: orNull(draft.key) };
  const shared = { name, type, channels, ...scope };
  if (type === 'breaker') return shared;
  if (type === 'quota') return { ...shared, ...quotaLineOf(draft) };
  return {
    ...shared,
    threshold: shareOf(draft.threshold),
    window: draft.window.trim(),
    min_checks: wholeNumber(draft.min_checks, '/min_checks'),
    hold: orNull(draft.hold),
    remind_every: orNull(draft.remind_every),
  };
}
