import { api, call, type Schemas, useQuery } from '../api';

export const ownerPath = (owner: string) => `/owners/${encodeURIComponent(owner)}`;

/** A key without an owner stands in for one, under its id. */
export const isKeyId = (owner: string) => /^key_[0-9a-f]{32}$/.test(owner);

/** The id of the key whose secret this is. Any other text stays as it is. */
export async function idInPlaceOfSecret(text: string): Promise<string> {
  const secret = /hgk_[0-9a-f]{48}/.exec(text)?.[0];
  if (!secret) return text;
  const found = await call(api.POST('/v1/keys/find', { body: { secret } })).catch(() => undefined);
  return found?.key?.id ?? secret.slice(0, 10);
}

// The log names the same few keys again and again.
const names = new Map<string, string>();

export const rememberName = (key: Schemas['Key']) => names.set(key.id, key.name);

const lookups = new Map<string, Promise<unknown>>();

function lookUp(id: string) {
  const lookup = lookups.get(id) ?? call(api.GET('/v1/keys/{id}', { params: { path: { id } } })).then(rememberName);
  lookups.set(id, lookup);
  lookup.catch(() => lookups.delete(id));
  return lookup;
}

/** A key's name, or its id for as long as the name is unknown. */
export function KeyName({ id }: { id: string }) {
  useQuery(() => lookUp(id), [id]);
  return <>{names.get(id) ?? id}</>;
}

export function KeyLink({ id }: { id: string }) {
  return (
    <a href={`/keys/${id}`}>
      <KeyName id={id} />
    </a>
  );
}

export function OwnerLink({ owner }: { owner: string }) {
  return (
    <a class="wrap-anywhere" href={ownerPath(owner)}>
      {isKeyId(owner) ? <KeyName id={owner} /> : owner}
    </a>
  );
}

export const PlanLink = ({ plan }: { plan: string }) => <a href={`/plans/${plan}`}>{plan}</a>;
