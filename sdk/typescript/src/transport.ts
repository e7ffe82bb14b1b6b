import { Breaker } from './breaker.js';
import { HeadgateError, isOutage, noAnswer } from './errors.js';
import { parse, type Fields } from './json.js';
import { isToken, readTenant, readTimeout, readUrl, type Options } from './options.js';
import { deadline } from './time.js';

export interface Reply {
  status: number;
  headers: Headers;
  body: Fields;
}

const problemPrefix = 'urn:headgate:problem:';

/** Explains a reply that is not the answer asked for. */
export function failureOf({ status, body }: Pick<Reply, 'status' | 'body'>): HeadgateError {
  if (typeof body.type === 'string' && body.type.startsWith(problemPrefix)) {
    const type = body.type.slice(problemPrefix.length);
    const pointer = typeof body.pointer === 'string' ? body.pointer : undefined;
    return new HeadgateError(String(body.detail), { status, type, pointer, outage: status >= 500 || status === 429 });
  }
  // A proxy in front of Headgate answers so when it is down.
  if (status >= 500) return new HeadgateError(`no answer from Headgate: status ${status}`, { status, outage: true });
  return new HeadgateError(`the reply, with status ${status}, is not Headgate's; check the URL`, { status });
}

/** `fetch` would throw on such a key, which would look like an outage and fail open. */
export function requireKey(key: string): void {
  if (isToken(key)) return;
  throw new HeadgateError('the API key is missing or malformed', { status: 401, type: 'unauthenticated' });
}

/** Makes HTTP calls, within the time limit. */
export class Transport {
  readonly timeoutMs: number;
  readonly tenant: string | undefined;
  readonly #url: string;
  readonly #fetch: typeof fetch;
  readonly #breaker = new Breaker();

  constructor(options: Options) {
    this.#url = readUrl(options);
    this.tenant = readTenant(options);
    this.timeoutMs = readTimeout(options);
    this.#fetch = options.fetch ?? ((url, init) => fetch(url, init));
    // Node loads its HTTP client on first use, which would take much of the first check's time.
    new Headers();
  }

  /** Posts the body, or gets if there is none. Returns a success or a decision, and throws for anything else. */
  async send(key: string, path: string, body?: string): Promise<Reply> {
    requireKey(key);
    if (!this.#breaker.admit()) throw noAnswer('the last calls failed, so this one was not sent');
    try {
      const reply = await this.#exchange(key, path, body);
      if (reply.status >= 300 && typeof reply.body.allowed !== 'boolean') throw failureOf(reply);
      this.#breaker.note(false);
      return reply;
    } catch (error) {
      this.#breaker.note(isOutage(error));
      throw error;
    }
  }

  async #exchange(key: string, path: string, body: string | undefined): Promise<Reply> {
    const headers: Record<string, string> = { Authorization: `Bearer ${key}`, 'Content-Type': 'application/json' };
    if (this.tenant) headers['X-Headgate-Tenant'] = this.tenant;
    const timeout = new AbortController();
    const cancel = deadline(this.timeoutMs, () => timeout.abort());
    // Following a redirect would turn a POST into a GET.
    const init = { method: body ? 'POST' : 'GET', headers, body, redirect: 'manual', signal: timeout.signal } as const;
    try {
      const response = await this.#fetch.call(undefined, this.#url + path, init);
      return { status: response.status, headers: response.headers, body: parse(await response.text()) };
    } catch (error) {
      throw timeout.signal.aborted ? this.timedOut() : noAnswer('the connection failed', error);
    } finally {
      cancel();
    }
  }

  timedOut(): HeadgateError {
    return noAnswer(`${this.timeoutMs} ms have passed`);
  }
}
