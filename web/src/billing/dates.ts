const days = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

const isMidnight = (at: Date) => at.getHours() === 0 && at.getMinutes() === 0;

/** A cycle of another time zone gets its times too, since the dates alone would be a day off. */
export function cycleText(from: string | number, to: string | number): string {
  const [start, end] = [new Date(from), new Date(to)];
  if (!isMidnight(start) || !isMidnight(end)) return moments.formatRange(start, end);
  return days.formatRange(start, Math.max(end.getTime() - 1, start.getTime()));
}

/** The midnight, in the browser's zone, some days after a date. Other text stays, for the API to judge. */
export function midnightOf(date: string, daysLater = 0): string | undefined {
  const at = new Date(`${date}T00:00`);
  if (Number.isNaN(at.getTime())) return date || undefined;
  at.setDate(at.getDate() + daysLater);
  return at.toISOString();
}
