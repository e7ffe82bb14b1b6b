import type { ComponentChildren } from 'preact';
import type { Query } from '../api';
import { Button, LinkButton } from './Button';
import { Icon, type IconName } from './Icon';
import { Notice, PageHeader } from './layout';

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

interface EmptyProps {
  title: string;
  icon?: IconName;
  /** The one thing to do next. */
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ title, icon = 'search', action, children }: EmptyProps) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon name={icon} />
      </span>
      <strong>{title}</strong>
      {children && <p class="muted">{children}</p>}
      {action}
    </div>
  );
}

export function ErrorState({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <div role="alert">
      <Empty icon="warning" title="This could not be loaded" action={<Button onClick={retry}>Try again</Button>}>
        {error.message}
      </Empty>
    </div>
  );
}

/** Shows a query's loading or error state, and its data once there is some. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, refresh } = query;
  if (data === undefined) return error ? <ErrorState error={error} retry={refresh} /> : <Loading />;
  return (
    <>
      {error && <Notice tone="warning">This may be out of date. {error.message}</Notice>}
      {children(data)}
    </>
  );
}

export function NotFound() {
  return (
    <>
      <PageHeader title="Page not found" />
      <Empty title="There is nothing at this address" action={<LinkButton href="/">Go to the overview</LinkButton>} />
    </>
  );
}
