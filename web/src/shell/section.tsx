import type { ComponentType } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { useQuery } from '../api';
import { loadModule } from '../lib/modules';
import { ErrorState, Loaded } from '../ui';

/** A part of the UI that is loaded when it is first shown. If it fails, it can be tried again, and others go on working. */
export function section(load: () => Promise<{ default: ComponentType }>) {
  let Screen: ComponentType | undefined;
  return function Section() {
    const module = useQuery(async () => ({ Screen: (Screen ??= (await loadModule(load)).default) }), []);
    const [crash, retry] = useErrorBoundary() as [Error | undefined, () => void];
    if (crash) return <ErrorState error={crash} retry={retry} />;
    return Screen ? <Screen /> : <Loaded query={module}>{() => null}</Loaded>;
  };
}
