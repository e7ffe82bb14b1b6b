import { reloadWithDrafts } from './drafts';

const failed = new Set<unknown>();

/**
 * Loads a part of the UI. A browser remembers that a file failed to load, and after an upgrade the file is gone. So
 * the next try reloads the page, once the server answers.
 */
export async function loadModule<T>(load: () => Promise<T>): Promise<T> {
  try {
    if (failed.has(load) && (await fetch('/healthz')).ok) return await reloadWithDrafts();
    return await load();
  } catch {
    failed.add(load);
    throw new Error('This part of Headgate did not arrive. Check your connection.');
  }
}
