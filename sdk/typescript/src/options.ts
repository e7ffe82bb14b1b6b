/** A limit for each user, or else each address, in this process alone. */
export interface LocalLimit {
  limit: number;
  periodMs: number;
}

export interface Options {
  /** `HEADGATE_URL` by default. */
  url?: string | undefined;
  /** `HEADGATE_KEY` by default. It may be absent if every call brings its own, through `withKey`. */
  key?: string | undefined;
  /**
   * Makes the key of any other tenant a 401; it is `tenant.id` from `GET /v1/me`. Set it whenever keys come from your
   * callers, or anyone who can sign up on the same server can issue themselves a key that passes.
   */
  tenant?: string | undefined;
  /** The time limit on each call, 250 by default. */
  timeoutMs?: number | undefined;
  /** What a check gets when Headgate cannot be reached; `allow` by default. */
  onFailure?: 'allow' | 'deny' | LocalLimit | undefined;
  /** Hears of each failure that is not thrown. By default they go to `console.warn`, at most once in 10 s. */
  onError?: ((error: Error) => unknown) | undefined;
  /** Replaces the global `fetch`, for private certificates or tracing. */
  fetch?: typeof fetch | undefined;
}

export const environment = (name: string) => (typeof process === 'undefined' ? undefined : process.env[name]);

/** Whether text can be sent as a key or an id. */
export const isToken = (text: string) => /^[!-~]{1,1024}$/.test(text);

export function readUrl(options: Options): string {
  const url = (options.url ?? environment('HEADGATE_URL') ?? '').trim().replace(/\/+$/, '');
  if (!/^https?:\/\/[^/?#@]+(\/[^?#]*)?$/i.test(url) || !URL.canParse(url)) {
    throw new TypeError(
      'headgate: url, or HEADGATE_URL, must be like http://127.0.0.1:8080, with no query or password',
    );
  }
  return url;
}

export function readTenant(options: Options): string | undefined {
  const tenant = options.tenant?.trim();
  if (tenant === undefined || isToken(tenant)) return tenant;
  throw new TypeError('headgate: tenant is empty or malformed; it is tenant.id from GET /v1/me');
}

const isPositive = (value: number) => Number.isFinite(value) && value > 0;

export function readTimeout({ timeoutMs = 250 }: Options): number {
  if (isPositive(timeoutMs)) return timeoutMs;
  throw new TypeError('headgate: timeoutMs must be above zero');
}

export function readFallback({ onFailure = 'allow' }: Options): 'allow' | 'deny' | LocalLimit {
  if (onFailure === 'allow' || onFailure === 'deny') return onFailure;
  if (isPositive(onFailure.limit) && isPositive(onFailure.periodMs)) return onFailure;
  throw new TypeError("headgate: onFailure must be 'allow', 'deny' or {limit, periodMs}, with both above zero");
}
