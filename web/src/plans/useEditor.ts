import { useEffect, useMemo, useState } from 'preact/hooks';
import { ApiError, toApiError, useMutation } from '../api';
import { same } from '../lib/values';
import { toast } from '../ui';
import { type Draft } from './model/draft';
import { merge } from './model/merge';
import type { Flaw } from './model/pointer';
import { loadPlan, type Saved, savePlan } from './requests';
import { unsaved, type Work } from './unsaved';

export type Editor = ReturnType<typeof useEditor>;

/** What someone else did to the plan since the draft began. */
export type Rival = Saved | 'deleted';

export function useEditor(name: string, loaded: Saved) {
  const { work, setWork, dirty } = useWork(name, loaded);
  const [flaw, setFlaw] = useState<Flaw>();
  const [rival, setRival] = useState<Rival>();

  const saving = useMutation(async (sent: Draft, version?: number) => {
    setRival(undefined);
    try {
      const saved = await savePlan(name, sent, version);
      // What was typed while the request was under way stays, as unsaved work.
      setWork((now) => ({ ...now, base: saved, draft: now.draft === sent ? saved.draft : now.draft }));
      toast(saved.version === version ? 'Nothing has changed.' : `Saved as version ${saved.version}.`);
    } catch (cause) {
      if (!(cause instanceof ApiError)) throw cause;
      if (cause.status === 412 || cause.status === 404) setRival(await loadRival(name));
      else if (cause.pointer) setFlaw({ pointer: cause.pointer, detail: cause.message });
      else throw cause;
    }
  });

  const change = (changes: Partial<Work>) => {
    setWork((now) => ({ ...now, unread: undefined, ...changes }));
    setFlaw(undefined);
    saving.reset();
  };

  return {
    ...work,
    name,
    dirty,
    flaw,
    rival,
    saving,
    change,
    setFlaw,
    edit: (draft: Draft) => change({ draft }),
    discard: () => change({ draft: work.base.draft }),
    save: () => saving.run(work.draft, work.base.version),
    dismissRival: () => setRival(undefined),
    saveOver: (base: Saved, draft: Draft) => {
      change({ base, draft });
      saving.run(draft, base.version);
    },
    /** Moves to a newer version, with the unsaved changes on top of it. Text that cannot be read cannot be merged, and goes. */
    rebase: (base: Saved) => {
      const mine = work.unread ? work.base.draft : work.draft;
      change({ base, draft: merge({ base: work.base.draft, mine, theirs: base.draft }).draft });
    },
  };
}

function useWork(name: string, loaded: Saved) {
  const [work, setWork] = useState<Work>(() => unsaved.get(name) ?? { base: loaded, draft: loaded.draft });
  const dirty = useMemo(() => work.unread !== undefined || !same(work.base.draft, work.draft), [work]);
  if (dirty) unsaved.set(name, work);
  else unsaved.delete(name);
  useEffect(
    () => () => {
      if (unsaved.has(name)) toast(`Your changes to ${name} are not saved. They wait in its editor.`, 'danger');
    },
    [name],
  );
  return { work, setWork, dirty };
}

function loadRival(name: string): Promise<Rival> {
  return loadPlan(name).catch((cause: unknown) => {
    if (toApiError(cause).status === 404) return 'deleted' as const;
    throw cause;
  });
}

/** The flaw in a request that carries the draft under "plan", if that is where it lies. */
export function flawInPlan(error: ApiError | undefined): Flaw | undefined {
  if (!error?.pointer?.startsWith('/plan/')) return undefined;
  return { pointer: error.pointer.slice('/plan'.length), detail: error.message };
}
