const stash = 'headgate.drafts';

/** Unsaved work, by the name of what is edited. It outlives its editor, so a visit to another screen loses nothing. */
export const drafts = new Map(JSON.parse(sessionStorage.getItem(stash) ?? '[]') as [string, unknown][]);
sessionStorage.removeItem(stash);

function askFirst(event: Event) {
  if (drafts.size > 0) event.preventDefault();
}
addEventListener('beforeunload', askFirst);

export function reloadWithDrafts(): Promise<never> {
  sessionStorage.setItem(stash, JSON.stringify([...drafts]));
  removeEventListener('beforeunload', askFirst);
  location.reload();
  return new Promise(() => undefined);
}
