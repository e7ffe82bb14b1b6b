import { momentText } from './amounts';
import type { Draft, Rule, Schedule } from './draft';

export const weekdays = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

/** The server also takes a day in full, and in any case. Anything else stays as it is. */
export function shortDay(day: string): string {
  return /^(mon|tue|wed|thu|fri|sat|sun|(mon|tues|wednes|thurs|fri|satur|sun)day)$/i.test(day)
    ? day.slice(0, 3).toLowerCase()
    : day;
}

export const dayName = (day: string) => day.charAt(0).toUpperCase() + day.slice(1);

/** Three or more days in a row read as "Mon to Fri". */
function daysText(days: string[]): string {
  const [first, last] = [days[0] ?? '', days.at(-1) ?? ''];
  const run = weekdays.slice(weekdays.indexOf(first), weekdays.indexOf(last) + 1);
  const inARow = days.length > 2 && run.join() === days.join();
  return inARow ? `${dayName(first)} to ${dayName(last)}` : days.map(dayName).join(', ');
}

/** Such as "Mon to Fri 09:00-18:00 Europe/Berlin time". */
export function scheduleText({ from, until, days = [], hours, timezone }: Schedule): string {
  const weekly = [daysText(days.map(shortDay)), hours].filter(Boolean).join(' ');
  const ended = Date.parse(until ?? '') <= Date.now();
  const parts = [
    weekly && `${weekly} ${timezone ? `${timezone} time` : 'UTC'}`,
    from && `from ${momentText(from)}`,
    until && `${ended ? 'ended' : 'until'} ${momentText(until)}`,
  ];
  return parts.filter(Boolean).join(' ') || 'at …';
}

const matchesOf = ({ match, count, except = [], overrides = [], price = [] }: Rule) => [
  match,
  count,
  ...except,
  ...[...overrides, ...price].map((item) => item.match),
];

/** Whether any match has a schedule, or any room a time at which it opens. */
export function dependsOnTime({ allow = [], deny = [], rules }: Draft): boolean {
  const matches = [...allow, ...deny, ...rules.flatMap(matchesOf)];
  return matches.some((match) => match?.time) || rules.some((rule) => rule.opens_at);
}
