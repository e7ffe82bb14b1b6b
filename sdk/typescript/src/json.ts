import { invalid, tooLarge } from './errors.js';

export type Fields = Record<string, unknown>;

// The server hangs up on a request that is far too large, which would look like an outage and fail open.
const maxBodySize = 16 << 10;
export const maxListSize = 1 << 20;

const loneSurrogate = /(?<!\\)(?:\\\\)*\\ud[89a-f]/;
const utf8 = new TextEncoder();

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const sizeOf = (text: string) => (/^[ -~]*$/.test(text) ? text.length : utf8.encode(text).length);

/** Encodes a small body, and refuses what JSON would alter silently. */
export function encode(body: Fields): string {
  let text = stringify(body);
  // NaN becomes null, which means the default. A replacer is slow, so it runs only on suspicion.
  if (text.includes('null')) text = stringify(body, refuseNaN);
  if (text.includes('\\ud') && loneSurrogate.test(text)) throw invalid('text must be well-formed Unicode');
  if (text.length * 3 > maxBodySize && sizeOf(text) > maxBodySize) throw tooLarge('a call must be at most 16 KiB');
  return text;
}

function stringify(body: Fields, replacer?: typeof refuseNaN): string {
  try {
    return JSON.stringify(body, replacer);
  } catch (error) {
    throw error instanceof TypeError ? invalid(error.message) : error;
  }
}

function refuseNaN(name: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw invalid(`${name} must be a finite number`);
  return value;
}

export function parse(text: string): Fields {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : {};
  } catch {
    return {};
  }
}

/** Renames an answer's fields and those of its rules. Anything else, such as `meta`, is the tenant's own. */
export function camelCase(fields: Fields): Fields {
  const renamed: Fields = {};
  for (const [name, value] of Object.entries(fields)) {
    const camel = name.includes('_') ? name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()) : name;
    renamed[camel] = name === 'rules' && Array.isArray(value) ? value.filter(isFields).map(camelCase) : value;
  }
  return renamed;
}

/** Removes as many items from the front of a list as fit one request. */
export function takeChunk<T>(items: T[], most: number, textOf: (item: T) => string, room = maxListSize - 64): T[] {
  let count = 0;
  for (const item of items) {
    room -= sizeOf(textOf(item)) + 1;
    if (room < 0 || count === most) break;
    count++;
  }
  return items.splice(0, Math.max(count, 1));
}
