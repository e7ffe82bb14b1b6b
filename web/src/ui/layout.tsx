import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { formatDateTime, formatRelative } from '../lib/format';
import { useNow } from '../lib/now';
import { Icon } from './Icon';

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger';

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Headgate`;
  }, [title]);
}

interface PageHeaderProps {
  title: string;
  description?: ComponentChildren;
  badge?: ComponentChildren;
  back?: { href: string; label: string };
  actions?: ComponentChildren;
}

export function PageHeader({ title, description, badge, back, actions }: PageHeaderProps) {
  useTitle(title);
  return (
    <header class="page-header">
      <div class="grow">
        {back && (
          <a class="back-link" href={back.href}>
            <Icon name="left" />
            {back.label}
          </a>
        )}
        <div class="row">
          <h1>{title}</h1>
          {badge}
        </div>
        {description && <p class="muted">{description}</p>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </header>
  );
}

interface CardProps {
  title?: ComponentChildren;
  description?: ComponentChildren;
  actions?: ComponentChildren;
  /** No padding, for a table. */
  flush?: boolean;
  children?: ComponentChildren;
}

export function Card({ title, description, actions, flush, children }: CardProps) {
  return (
    <section class="card">
      {(title || actions) && (
        <header class="card-header">
          <div class="grow">
            {title && <h2>{title}</h2>}
            {description && <p class="muted small">{description}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </header>
      )}
      {children && <div class={flush ? 'card-flush' : 'card-body stack'}>{children}</div>}
    </section>
  );
}

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

interface NoticeProps {
  tone?: Tone;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone = 'accent', action, children }: NoticeProps) {
  const icon = tone === 'success' ? 'check' : tone === 'danger' || tone === 'warning' ? 'warning' : 'info';
  return (
    <div class={`notice tone-${tone}`} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon name={icon} />
      <div class="grow">{children}</div>
      {action}
    </div>
  );
}

/** A headline figure. Put several in a `<div class="stats">`. */
export function Stat({ label, value, note }: { label: string; value: ComponentChildren; note?: ComponentChildren }) {
  return (
    <div class="card stat" role="group" aria-label={label}>
      <span class="muted small">{label}</span>
      <strong>{value}</strong>
      {note && <span class="muted small">{note}</span>}
    </div>
  );
}

/** A bar for a share from 0 to 1. It is decoration: put the figure beside it. */
export function Meter({ share, tone = 'accent' }: { share: number; tone?: Tone }) {
  return (
    <span class={`meter tone-${tone}`} aria-hidden="true">
      <span style={{ width: `${Math.min(share, 1) * 100}%` }} />
    </span>
  );
}

/** Labelled values. Those that are undefined are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  const known = Object.entries(facts).filter(([, value]) => value !== undefined);
  return (
    <dl class="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Time({ at, fallback = 'Never' }: { at: string | null | undefined; fallback?: string }) {
  const now = useNow();
  if (!at) return <span class="muted">{fallback}</span>;
  return (
    <time dateTime={at} title={formatDateTime(at)}>
      {formatRelative(at, now)}
    </time>
  );
}
