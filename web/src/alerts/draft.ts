import type { Schemas } from '../api';
import { invalid, wholeNumber } from '../lib/typed';
import { type Alert, percentOf } from './lists';

export const defaultThresholds = { reject_rate: '5', quota: '80' };

/** An alert as it is typed. */
export function draftOf(alert?: Alert) {
  return {
    name: alert?.name ?? '',
    type: alert?.type ?? 'reject_rate',
    threshold: alert ? `${percentOf(alert.threshold)}` : defaultThresholds.reject_rate,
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

export function bodyOf(draft: Draft): Schemas['AlertFields'] {
  const { name, type, channels } = draft;
  const scope = { plan: orNull(draft.plan), rule: orNull(draft.rule), key: orNull(draft.key) };
  const shared = { name, type, channels, threshold: shareOf(draft.threshold), ...scope };
  if (type === 'quota') return shared;
  return {
    ...shared,
    window: draft.window.trim(),
    min_checks: wholeNumber(draft.min_checks, '/min_checks'),
    hold: orNull(draft.hold),
    remind_every: orNull(draft.remind_every),
  };
}
