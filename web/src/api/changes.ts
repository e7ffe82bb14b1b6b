import { isRecord, same } from '../lib/values';
import { type Answer, ApiError, call, toApiError } from './client';

/** What turns one object into another, as a JSON merge patch. */
export function patchOf<Body extends object>(before: Body, after: Body): Partial<Body> {
  const [old, next] = [
    new Map<string, unknown>(Object.entries(before)),
    new Map<string, unknown>(Object.entries(after)),
  ];
  const changes = [...new Set([...old.keys(), ...next.keys()])].flatMap((name) => {
    const [from, to] = [old.get(name) ?? null, next.get(name) ?? null];
    if (!isRecord(from) || !isRecord(to)) return same(from, to) ? [] : [[name, to]];
    const inner = patchOf(from, to);
    return Object.keys(inner).length > 0 ? [[name, inner]] : [];
  });
  return Object.fromEntries(changes) as Partial<Body>;
}

/** The pointer of a value that two patches change in different ways. */
function clashOf(mine: unknown, theirs: unknown, at = ''): string | undefined {
  if (mine === undefined || theirs === undefined || same(mine, theirs)) return undefined;
  if (!isRecord(mine) || !isRecord(theirs)) return at;
  return Object.keys(mine)
    .filter((name) => Object.hasOwn(theirs, name))
    .map((name) => clashOf(mine[name], theirs[name], `${at}/${name}`))
    .find(Boolean);
}

export interface Condition {
  'If-Match'?: string;
  'If-None-Match'?: '*';
}

/** An object as it is now, and the header that holds a write to that. */
export async function current<Stored, Body>(
  request: Answer<Stored>,
  bodyOf: (stored: Stored) => Body,
): Promise<[Body, Condition]> {
  return [bodyOf(await call(request)), { 'If-Match': (await request).response.headers.get('ETag') ?? '' }];
}

interface Changes<Body, Saved> {
  /** The form's body when it opened, and now. */
  opened: Body;
  edited: Body;
  read: () => Promise<[Body, Condition]>;
  write: (patch: Partial<Body>, condition: Condition) => Promise<Saved>;
}

/** Sends only what was changed in a form. It fails if someone else has changed the same value since the form opened. */
export async function saveChanges<Body extends object, Saved>(
  changes: Changes<Body, Saved>,
  tries = 3,
): Promise<Saved> {
  const { opened, edited, read, write } = changes;
  const patch = patchOf(opened, edited);
  const [now, condition] = await read();
  const clash = clashOf(patch, patchOf(opened, now));
  if (clash) {
    const advice = 'Nothing was saved. Cancel and open this again to see their version.';
    throw new ApiError(`Someone else changed the same value while you were editing. ${advice}`, 412, clash);
  }
  return write(patch, condition).catch((cause: unknown) => {
    if (toApiError(cause).status !== 412 || tries === 1) throw cause;
    return saveChanges(changes, tries - 1);
  });
}
