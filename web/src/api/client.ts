import createClient from 'openapi-fetch';
import { asSentence } from '../lib/format';
import type { components, paths } from './schema';

export type Schemas = components['schemas'];

/** A failed request. The message is the problem's `detail`; status 0 means that no answer came. */
export class ApiError extends Error {
  constructor(
    detail: string,
    readonly status = 0,
    readonly pointer?: string,
  ) {
    super(asSentence(detail));
  }
}

export function toApiError(cause: unknown): ApiError {
  return cause instanceof ApiError ? cause : new ApiError(cause instanceof Error ? cause.message : String(cause));
}

/** The browser adds the sign-in cookie. */
export const api = createClient<paths>();

let pinnedTenant: string | undefined;
/** All tabs share one cookie. From now on, this tab's requests are refused if it has become another team's. */
export const pinTenant = (id: string) => (pinnedTenant ??= id);

// These ask which team the cookie is for, and change it.
const unpinned = ['/v1/me', '/v1/me/switch'];

api.use({
  onRequest: ({ request, schemaPath }) => {
    if (pinnedTenant && !unpinned.includes(schemaPath)) request.headers.set('X-Headgate-Tenant', pinnedTenant);
  },
  onError: () => new ApiError('Headgate could not be reached. Check your connection.'),
});

/** Fires when a request for this tab's team is answered with 401. */
export const refusals = new EventTarget();

export type Answer<T> = Promise<{ data?: T; error?: unknown; response: Response }>;

/** Resolves to the body of a successful answer, and throws an ApiError for any other. */
export async function call<T>(request: Answer<T>): Promise<T> {
  const { data, error, response } = await request;
  if (response.ok) return data as T;
  if (response.status === 401 && !unpinned.some((path) => response.url.endsWith(path))) {
    refusals.dispatchEvent(new Event('refused'));
  }
  const problem = error as Partial<Schemas['Problem']> | undefined;
  throw new ApiError(problem?.detail ?? `The server answered ${response.status}.`, response.status, problem?.pointer);
}

export interface Page<T> {
  items: T[];
  next_cursor: string | null;
}

/** Follows a list to its end. For lists that stay short: plans and channels, but not keys. */
export async function allPages<T>(load: (cursor?: string) => Promise<Page<T>>): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await load(cursor);
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

export const allPlans = () => allPages((cursor) => call(api.GET('/v1/plans', { params: { query: { cursor } } })));

export const getPlan = (name: string) => call(api.GET('/v1/plans/{name}', { params: { path: { name } } }));
