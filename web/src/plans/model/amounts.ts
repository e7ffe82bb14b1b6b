import { formatDateTime, formatNumber, plural } from '../../lib/format';
import type { Amount } from './draft';

const durationUnits: Record<string, string> = {
  ms: 'millisecond',
  s: 'second',
  m: 'minute',
  h: 'hour',
  d: 'day',
  w: 'week',
};

export function amountText(amount: Amount | undefined): string {
  return typeof amount === 'number' ? formatNumber(amount) : (amount ?? '…');
}

/** "15m" as "15 minutes". A compound such as "1m30s" reads well as it is. */
export function durationText(duration = '…'): string {
  const [, count, symbol] = /^(\d+)(ms|[smhdw])$/.exec(duration.trim()) ?? [];
  const unit = symbol && durationUnits[symbol];
  return unit ? plural(Number(count), unit) : duration;
}

/** Such as "3 probes". What was typed in place of a number stays as it is. */
export function countText(amount: Amount, noun: string): string {
  return typeof amount === 'number' ? plural(amount, noun) : `${amount} ${noun}s`;
}

/** A half-typed time is an ellipsis. */
export function momentText(at: string): string {
  return Number.isNaN(Date.parse(at)) ? '…' : formatDateTime(at);
}
