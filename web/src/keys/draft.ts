import type { Schemas } from '../api';
import { metaOf, metaText } from '../lib/meta';
import { invalid } from '../lib/typed';

export const attrLines = (attrs: Record<string, string> = {}) =>
  Object.entries(attrs).map(([name, value]) => `${name}=${value}`);

/** A key as it is typed. All of it is flat, since an edit replaces attrs and meta whole and must not send a part. */
export function draftOf(key: Partial<Schemas['Key']>) {
  return {
    name: key.name ?? '',
    plan: key.plan ?? '',
    owner: key.owner === key.id ? '' : (key.owner ?? ''),
    expires_at: key.expires_at,
    reports_load: key.reports_load ?? false,
    enabled: key.enabled ?? true,
    attrs: attrLines(key.attrs).join('\n'),
    allowed_ips: key.allowed_ips?.join(', ') ?? '',
    meta: metaText(key.meta),
    secret_sha256: '',
  };
}

export type Draft = ReturnType<typeof draftOf>;

function attrOf(line: string): [string, string] {
  const [, name, value] = /^\s*([^=\s][^=]*)=(.*)$/.exec(line) ?? [];
  if (!name || value === undefined) throw invalid('/attrs', `Write "${line.trim()}" as name=value.`);
  return [name.trim(), value.trim()];
}

function attrsOf(typed: string): Record<string, string> | null {
  const lines = typed.split('\n').filter((line) => line.trim());
  return lines.length > 0 ? Object.fromEntries(lines.map(attrOf)) : null;
}

/** The body for a draft, or for the fields of one that were changed. */
export function bodyOf({
  owner,
  attrs,
  allowed_ips,
  meta,
  secret_sha256,
  ...rest
}: Partial<Draft>): Schemas['KeyFields'] {
  return {
    ...rest,
    ...(owner !== undefined && { owner: owner.trim() || null }),
    ...(attrs !== undefined && { attrs: attrsOf(attrs) }),
    ...(allowed_ips !== undefined && { allowed_ips: allowed_ips.match(/[^\s,;]+/g) }),
    ...(meta !== undefined && { meta: metaOf(meta) }),
    secret_sha256: secret_sha256?.trim() || undefined,
  };
}
