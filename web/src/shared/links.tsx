import { api, call, type Schemas, useQuery } from '../api';

export const ownerPath = (owner: string) => `/owners/${encodeURIComponent(owner)}`;

/** A key without an owner stands in for one, under its id. */
export const isKeyId = (owner: string) => /^key_[0-9a-f]{32}$/.test(owner);

// The log names the same few keys again and again.
const names = new Map<string, string>();

export const rememberName = (key: Schemas['Key']) => names.set(key.id, key.name);

const lookups = new Map<string, Promise<unknown>>();

function lookUp(id: string) {
  const lookup = lookups.get(id) ?? call(api.GET('/v1/keys/{id}', { params: { path: { id } } })).then(rememberName);
  lookups.set(id, lookup);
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
