import { useRef, useState } from 'preact/hooks';
import { type ApiError, toApiError } from './client';

export interface Mutation<Args extends unknown[] = []> {
  /** Starts the action, unless it is under way. A failure ends up in `error`. */
  run: (...args: Args) => void;
  pending: boolean;
  error: ApiError | undefined;
  /** The error's text, if its pointer is this one or lies below it. */
  errorAt: (pointer: string) => string | undefined;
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
        (cause: unknown) => finish(toApiError(cause)),
      );
    },
    errorAt: (pointer) => (`${error?.pointer}/`.startsWith(`${pointer}/`) ? error?.message : undefined),
    reset: () => setState({ pending: running.current }),
  };
}
