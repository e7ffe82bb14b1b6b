import { formatDateTime, plural } from '../../lib/format';
import { algorithmOf, calendarPeriods } from './algorithms';
import { amountText, countText, durationText } from './amounts';
import { type Amount, type Match, type Override, type Rule, spansOwners, type Weights } from './draft';
import { banText, breakerText, probesText, roomClauses } from './gates';
import { scheduleText } from './schedule';

function periodText(period = '…'): string {
  if (calendarPeriods.includes(period)) return `a ${period}`;
  const text = durationText(period);
  if (!text.startsWith('1 ')) return `every ${text}`;
  return text === '1 hour' ? 'an hour' : `a ${text.slice(2)}`;
}

/** A value of `by`, `present` or `absent`, in words. */
function dimensionText(dimension: string): string {
  return dimension === 'ip' ? 'IP address' : dimension.replace(/^attr\./, '');
}

function listText(values: string[]): string {
  if (values.length <= 3) return values.join(' or ');
  return `${values.slice(0, 2).join(', ')} or ${amountText(values.length - 2)} more`;
}

/** Such as "POST /orders, user 42". Empty for a match that fits everything. */
export function matchText(match: Match = {}): string {
  const { method = [], endpoint = [], owner, user, ip, attrs, prefix, present, absent, time } = match;
  return [
    `${listText(method).toUpperCase().replaceAll(' OR ', ' or ')} ${listText(endpoint)}`.trim(),
    owner && `owner ${listText(owner)}`,
    user && `user ${listText(user)}`,
    ip && `from ${listText(ip)}`,
    ...Object.entries(attrs ?? {}).map(([name, values]) => `${name} ${listText(values)}`),
    prefix?.user && `user starting with ${listText(prefix.user)}`,
    ...Object.entries(prefix?.attrs ?? {}).map(([name, values]) => `${name} starting with ${listText(values)}`),
    present && `with ${present.map(dimensionText).join(' and ')}`,
    absent && `without ${absent.map(dimensionText).join(' and ')}`,
    time && scheduleText(time),
  ]
    .filter(Boolean)
    .join(', ');
}

function algorithmClauses(rule: Rule): (string | false | undefined)[] {
  const bursts = rule.burst !== undefined && `bursts of ${amountText(rule.burst)}`;
  const queue = /[1-9]/.test(rule.max_wait ?? '') && `waiting up to ${durationText(rule.max_wait)}`;
  switch (algorithmOf(rule).name) {
    case 'token_bucket':
      return [bursts, queue, rule.borrow && 'with borrowing'];
    case 'leaky_bucket':
      return ['evenly spaced', bursts, queue];
    case 'warm_up':
      return [`after warming up for ${durationText(rule.warmup)}`, queue];
    case 'fixed_window':
      return ['in fixed windows'];
    case 'calendar':
      return [rule.anchor_day !== undefined && `from day ${rule.anchor_day}`, rule.timezone && `${rule.timezone} time`];
    case 'concurrency':
      return [rule.ttl && `each for up to ${durationText(rule.ttl)}`];
    case 'breaker':
      return [probesText(rule)];
    case 'waiting_room':
      return roomClauses(rule);
    default:
      return ['in a rolling window'];
  }
}

export const overageText = (overage: Amount) =>
  overage === 0 ? 'no overage' : `up to ${amountText(overage)} of overage`;

/** What meets a charge past the limit, such as "the owner’s credit, then up to 500 of overage". Empty if nothing does. */
export function beyondText({ credits, overage }: Rule): string {
  return [credits && 'the owner’s credit', overage && overageText(overage)].filter(Boolean).join(', then ');
}

/** Such as "3 per input + 15 per output". */
export function weightsText(per: Weights = {}): string {
  const terms = Object.entries(per).map(([unit, weight]) => `${amountText(weight) || '…'} per ${unit}`);
  return terms.join(' + ') || '…';
}

function pricesText({ price = [] }: Rule): string {
  if (price.length > 2) return `charging by ${plural(price.length, 'price')}`;
  const entries = price.map(({ match, per }) => [weightsText(per), matchText(match)].filter(Boolean).join(' for '));
  return entries.length > 0 ? `charging ${entries.join(', or else ')}` : '';
}

function rateText(rule: Rule): string {
  if (rule.algorithm === 'breaker') return breakerText(rule);
  if (rule.algorithm === 'waiting_room') return `${countText(rule.limit ?? '…', 'visitor')} at once`;
  const span = rule.algorithm === 'concurrency' ? 'at once' : periodText(rule.period);
  return [amountText(rule.limit), rule.unit, span].filter(Boolean).join(' ');
}

/** Such as "10 a second per user, bursts of 20". */
export function ruleSentence(rule: Rule): string {
  const beyond = beyondText(rule);
  const ban = rule.ban && banText(rule.ban);
  if (rule.limit === 0 && !beyond && rule.algorithm !== 'waiting_room') {
    return ['Rejects every check', ban].filter(Boolean).join('; ');
  }
  const rate = [
    rateText(rule),
    rule.by?.length && `per ${rule.by.map(dimensionText).join(' and ')}`,
    spansOwners(rule) && 'across all owners',
  ];
  const folding = rule.fold && 'ignoring case and outer spaces';
  const clauses = [rate.filter(Boolean).join(' '), folding, ...algorithmClauses(rule), beyond && `then ${beyond}`];
  return [clauses.filter(Boolean).join(', '), pricesText(rule), ban].filter(Boolean).join('; ');
}

/** Which checks the rule is about. */
export function scopeSentence({ match, except = [], count }: Rule): string {
  const [first, ...others] = except;
  return [
    matchText(match) || 'All checks',
    first && `except ${others.length > 0 ? plural(except.length, 'case') : matchText(first)}`,
    count && `counting ${matchText(count) || 'all checks'}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** What a check must carry for the rule to apply to it. */
export function neededText({ by = [], unit, algorithm }: Rule): string {
  const needs = [...by.map(dimensionText), unit && `amount of ${unit}`, algorithm === 'waiting_room' && 'visitor'];
  return needs.filter(Boolean).join(' or ') || 'value that it needs';
}

export function overrideTerms({ limit, burst, overage, expires_at }: Override): string {
  const expiry = Date.parse(expires_at ?? '');
  return [
    `Limit ${amountText(limit)}`,
    burst !== undefined && `bursts of ${amountText(burst)}`,
    overage !== undefined && overageText(overage),
    !Number.isNaN(expiry) && `${expiry < Date.now() ? 'expired' : 'until'} ${formatDateTime(expiry)}`,
  ]
    .filter(Boolean)
    .join(', ');
}
