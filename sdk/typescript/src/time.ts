/** Milliseconds on a clock that is never set back. */
export const now = () => performance.now();

/** A longer delay overflows, and the timer fires at once. */
const longestDelay = 2 ** 31 - 1;

/** Runs a task later, without keeping the process alive for it. Returns a function that cancels it. */
export function later(ms: number, task: () => void): () => void {
  const timer = setTimeout(task, Math.min(Math.ceil(ms), longestDelay));
  // Outside Node a timer may be a number.
  (timer as { unref?: () => void }).unref?.();
  return () => clearTimeout(timer);
}

/** Like `later`, but first lets the event loop read an answer that came while the app kept it busy. */
export function deadline(ms: number, task: () => void): () => void {
  let cancel = later(ms, () => (cancel = later(1, task)));
  return () => cancel();
}

/** Ends early, without an error, if the signal aborts. Its timer does hold the process: the caller awaits it. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  if (ms <= 0 || signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    // Timers may fire up to a millisecond early.
    const timer = setTimeout(wake, Math.min(ms + 1, longestDelay));
    signal?.addEventListener('abort', wake);
  });
}
