import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { ApiError, type Page, toApiError } from './client';

export interface Query<T> {
  data: T | undefined;
  error: ApiError | undefined;
  /** True until the first answer for the present inputs. Refreshing and polling do not set it. */
  loading: boolean;
  refresh: () => void;
}

export interface QueryOptions {
  /** Milliseconds between an answer and the next request, while the tab is visible. */
  poll?: number;
  /** Show the data of the previous inputs while loading, as a search should. */
  keepPrevious?: boolean;
}

const retryPause = 3000;
const mayPass = (cause: unknown) => cause instanceof ApiError && (cause.status === 0 || cause.status >= 500);

/** Loads again whenever `inputs`, compared as JSON, change. A failed refresh keeps the data, and an outage is waited out. */
export function useQuery<T>(load: () => Promise<T>, inputs: unknown[], options: QueryOptions = {}): Query<T> {
  const { poll, keepPrevious } = options;
  const key = JSON.stringify(inputs);
  const [answer, setAnswer] = useState<{ key?: string; data?: T; error?: ApiError }>({});
  const [round, setRound] = useState(0);
  const refresh = useCallback(() => setRound((count) => count + 1), []);
  const latestLoad = useRef(load);
  latestLoad.current = load;

  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    let pause = poll;
    const schedule = () => {
      if (wanted && pause) timer = window.setTimeout(() => (document.hidden ? schedule() : refresh()), pause);
    };
    const fail = (cause: unknown) => {
      if (mayPass(cause)) pause = Math.min(poll ?? retryPause, retryPause);
      setAnswer((last) => ({ key, data: last.key === key ? last.data : undefined, error: toApiError(cause) }));
    };
    latestLoad
      .current()
      .then((data) => wanted && setAnswer({ key, data }))
      .catch((cause: unknown) => wanted && fail(cause))
      .finally(schedule);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, round, poll, refresh]);

  const loading = answer.key !== key;
  return {
    data: loading && !keepPrevious ? undefined : answer.data,
    error: loading ? undefined : answer.error,
    loading,
    refresh,
  };
}

export interface Paging {
  page: number;
  previous?: () => void;
  next?: () => void;
}

/** One page of a list at a time. New inputs go back to the first. */
export function usePagedQuery<P extends Page<unknown>>(
  load: (cursor?: string) => Promise<P>,
  inputs: unknown[],
  options?: QueryOptions,
): Query<P> & { paging: Paging } {
  const key = JSON.stringify(inputs);
  const [visited, setVisited] = useState({ key, cursors: [] as string[] });
  if (visited.key !== key) setVisited({ key, cursors: [] });
  const cursors = visited.key === key ? visited.cursors : [];
  const query = useQuery(() => load(cursors.at(-1)), [key, cursors], { keepPrevious: true, ...options });
  const following = query.data?.next_cursor;
  const go = (to: string[]) => () => {
    if (!query.loading) setVisited({ key, cursors: to });
  };
  return {
    ...query,
    paging: {
      page: cursors.length + 1,
      previous: cursors.length > 0 ? go(cursors.slice(0, -1)) : undefined,
      next: following ? go([...cursors, following]) : undefined,
    },
  };
}
