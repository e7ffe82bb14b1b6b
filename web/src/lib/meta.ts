import { invalid } from './typed';

export const metaText = (meta: unknown) => (meta === undefined || meta === null ? '' : JSON.stringify(meta, null, 2));

function exactly(_: string, value: unknown): unknown {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  throw invalid('/meta', 'A browser rounds a number this long. Write it in quotes.');
}

/** Reads the metadata of a key or an owner. Nothing typed is null, which removes it. */
export function metaOf(typed: string): unknown {
  try {
    return typed.trim() ? JSON.parse(typed, exactly) : null;
  } catch (cause) {
    throw cause instanceof SyntaxError ? invalid('/meta', 'Enter JSON, such as {"tier": "gold"}.') : cause;
  }
}
