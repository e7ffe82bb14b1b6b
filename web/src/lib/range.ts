const minute = 60_000;
const hour = 60 * minute;
const day = 24 * hour;

const lengths: Record<string, number> = {
  '5m': 5 * minute,
  '1h': hour,
  '6h': 6 * hour,
  '24h': day,
  '7d': 7 * day,
  '30d': 30 * day,
};

export const rangeOptions = Object.keys(lengths);

/** Where a range that ends now begins. Call it inside a query, so that the range moves on. */
export const rangeStart = (range: string) => new Date(Date.now() - (lengths[range] ?? hour)).toISOString();
