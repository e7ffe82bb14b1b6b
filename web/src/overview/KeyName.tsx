import { api, call, useQuery } from '../api';

/** Usage knows keys by id, which stands in until the name has come. */
export function KeyName({ id }: { id: string }) {
  const key = useQuery(() => call(api.GET('/v1/keys/{id}', { params: { path: { id } } })), [id]);
  return <>{key.data?.name ?? id}</>;
}
