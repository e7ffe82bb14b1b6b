const whole = new Intl.NumberFormat('en');
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const percent = new Intl.NumberFormat('en', { style: 'percent', maximumFractionDigits: 1 });
const dateTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const relative = new Intl.RelativeTimeFormat('en');

type Moment = string | number | Date;

export const formatNumber = (value: number) => whole.format(value);
export const formatCompact = (value: number) => compact.format(value);
/** A share from 0 to 1. One that is above zero never reads as 0%. */
export const formatPercent = (share: number) => (share > 0 && share < 0.001 ? '<0.1%' : percent.format(share));
export const shareOf = (part: number, total: number) => (total > 0 ? part / total : 0);
export const plural = (count: number, noun: string) => `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Only a plain first word gets a capital: a field's name or an address stays as it is. */
export const asSentence = (text: string) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

export const formatDateTime = (at: Moment) => dateTime.format(new Date(at));
export const formatDate = (at: Moment) => date.format(new Date(at));
export const formatClock = (at: Moment) => clock.format(new Date(at));
/** A time from the address bar, which may be no time at all. The API then says what is wrong with it. */
export const formatTypedTime = (text: string) => (Number.isNaN(Date.parse(text)) ? text : formatDateTime(text));

const units = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const;

/** "250 ms", "1.5 seconds", "3 days". */
export function formatDuration(ms: number): string {
  const unit = units.find(([, length]) => ms >= length);
  return unit ? plural(Math.round((ms / unit[1]) * 10) / 10, unit[0]) : `${Math.round(ms)} ms`;
}

/** "5 minutes ago", "in 3 days". */
export function formatRelative(at: Moment, now = Date.now()): string {
  const ahead = new Date(at).getTime() - now;
  // What would round to 60 seconds or 24 hours counts as the larger unit.
  const unit = units.find(([, length]) => Math.abs(ahead) >= length * 0.975);
  return unit && Math.abs(ahead) >= 5000 ? relative.format(Math.round(ahead / unit[1]), unit[0]) : 'just now';
}
