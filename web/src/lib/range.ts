const minute = 60_000;
const hour = 60 * minute;
const day = 24 * hour;

const units: Record<string, number> = { ms: 1, s: 1000, m: minute, h: hour, d: day };

export const rangeOptions = ['5m', '1h', '6h', '24h', '7d', '30d'];

/** Reads a duration as the API writes one, such as 1m30s. */
export function millisecondsIn(duration: string): number {
  const parts = [...duration.matchAll(/(\d+)(ms|[smhd])/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (units[unit] ?? 0), 0);
}

/** Where a range that ends now begins. Call it inside a query, so that the range moves on. */
export const rangeStart = (range: string) =>
  new Date(Date.now() - (rangeOptions.includes(range) ? millisecondsIn(range) : hour)).toISOString();
