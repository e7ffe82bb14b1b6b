import { useRef, useState } from 'preact/hooks';
import { type ApiError, toApiError } from './client';

/** Ends an action without an error, because its user has thought better of it. */
export class Abandoned extends Error {}

export interface Mutation<Args extends unknown[] = []> {
  /** Starts the action, unless it is under way. A failure ends up in `error`. */
  run: (...args: Args) => void;
  pending: boolean;
  error: ApiError | undefined;
  /** The error, if its pointer is this one or lies below it. */
  errorAt: (pointer: string) => ApiError | undefined;
  reset: () => void;
}

/** Put what follows a success (a toast, a refresh, closing a dialog) at the end of the action. */
export function useMutation<Args extends unknown[] = []>(action: (...args: Args) => Promise<unknown>): Mutation<Args> {
  const [state, setState] = useState<{ pending: boolean; error?: ApiError }>({ pending: false });
  const running = useRef(false);
  const { pending, error } = state;
  const finish = (failure?: ApiError) => {
    running.current = false;
    setState({ pending: false, error: failure });
  };
  return {
    pending,
    error,
    run: (...args) => {
      if (running.current) return;
      running.current = true;
      setState({ pending: true });
      action(...args).then(
        () => finish(),
        (cause: unknown) => finish(cause instanceof Abandoned ? undefined : toApiError(cause)),
      );
    },
    errorAt: (pointer) => (`${error?.pointer}/`.startsWith(`${pointer}/`) ? error : undefined),
    reset: () => setState({ pending: running.current }),
  };
}
