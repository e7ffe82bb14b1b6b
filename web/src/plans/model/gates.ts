// Breakers, waiting rooms and bans in words. The defaults are the server's.
import { amountText, countText, durationText, momentText } from './amounts';
import type { Amount, Ban, Rule } from './draft';

const shareText = (share: Amount = 0.5) =>
  typeof share === 'number' ? `${Number((share * 100).toPrecision(12))}%` : share;

/** A breaker that names only slow calls does not watch failures. */
export const watchesFailures = ({ error_ratio, slow }: Rule) => error_ratio !== undefined || slow === undefined;

/** Such as "Opens for 30 seconds when 50% fail, of at least 10 calls in 10 seconds". */
export function breakerText(rule: Rule): string {
  const { open_for = '30s', min_calls = 10, period, slow } = rule;
  const faults = [
    watchesFailures(rule) && `${shareText(rule.error_ratio)} fail`,
    slow && `${shareText(rule.slow_ratio)} take over ${durationText(slow)}`,
  ];
  const calls = `at least ${countText(min_calls, 'call')} in ${durationText(period)}`;
  return `Opens for ${durationText(open_for)} when ${faults.filter(Boolean).join(' or ')}, of ${calls}`;
}

export const probesText = ({ probes = 1 }: Rule) => `closes after ${countText(probes, 'good probe')}`;

export function roomClauses({ ttl = '5m', opens_at, max_queue }: Rule) {
  return [
    `each until idle for ${durationText(ttl)}`,
    opens_at && `opening ${momentText(opens_at)}`,
    max_queue === undefined ? 'the rest in a queue' : `up to ${amountText(max_queue)} more in a queue`,
  ];
}

/** Such as "bans for 1 minute, then 1 hour, after 3 rejections in 1 minute". */
export function banText({ after = 1, within = '1m', for: lengths = [] }: Ban): string {
  const cause =
    after === 1 ? 'at the first rejection' : `after ${countText(after, 'rejection')} in ${durationText(within)}`;
  const spans = lengths.map((length) => durationText(length)).join(', then ') || '…';
  return `bans for ${spans}${lengths.length > 1 ? ',' : ''} ${cause}`;
}
