import { drafts } from '../lib/drafts';
import type { Draft } from './model/draft';
import type { Format, TextError } from './model/text';
import type { Saved } from './requests';

export interface Work {
  /** The version that the draft started from. */
  base: Saved;
  draft: Draft;
  /** YAML or JSON that is not in the draft: it has an error, or is long and still being typed. */
  unread?: { text: string; format: Format; error?: TextError };
}

/** Unsaved work by plan. */
export const unsaved = drafts as Map<string, Work>;
