import { Call, type Ending } from './call.js';
import type { Check } from './check.js';
import type { Decision } from './decision.js';
import { invalid } from './errors.js';
import { limitHeaders } from './headers.js';
import type { Headgate } from './headgate.js';
import { refusalOf, refusalOfError, type Refusal } from './refusal.js';
import { sleep } from './time.js';

type From<R, T> = (request: R) => T | undefined | Promise<T | undefined>;

/** What every middleware takes. `R` is the framework's request. An error from these functions goes to the framework. */
export interface LimitOptions<R> {
  /** Return only what you have authenticated. */
  user?: From<R, string | number>;
  /** The caller's own API key, in place of the client's. The client must have a `tenant`. */
  key?: From<R, string>;
  /** The end user's address, in place of the framework's. */
  ip?: From<R, string>;
  /** Fields that replace the check's own, such as its `cost`, `attrs` or `endpoint`. */
  amend?: From<R, Check>;
  /** Lets a request by unchecked. */
  skip?: From<R, boolean>;
}

/** What a framework knows of any request. */
export interface Arrival {
  method: string;
  /** The route's pattern, or the path if no route fits. */
  endpoint: string;
  ip: string | undefined;
  header(name: string): unknown;
  ending: Ending;
}

export interface Outcome {
  headers: Record<string, string>;
  decision?: Decision;
  refusal?: Refusal;
  /** Set if the request holds a ticket. */
  call?: Call | undefined;
  /** The caller has hung up, so there is nothing to do. */
  gone?: boolean;
}

/** The part of a middleware that is the same in every framework. */
export class Gate<R> {
  constructor(
    private readonly headgate: Headgate,
    private readonly options: LimitOptions<R>,
  ) {
    if (options.key && !headgate.tenant) {
      throw new TypeError(
        "headgate: with callers' own keys, the client needs a tenant, or any tenant's key would pass",
      );
    }
  }

  /** Checks a request and sits out its wait. Its slots are renewed until its response ends. */
  async admit(request: R, arrival: Arrival): Promise<Outcome> {
    const { key, skip } = this.options;
    if (isPreflight(arrival) || (await skip?.(request))) return { headers: {} };
    const client = key ? this.headgate.withKey(await key(request)) : this.headgate;
    const check = await this.#describe(request, arrival);
    let decision: Decision;
    try {
      refuseDotSegments(check.endpoint ?? '');
      decision = await client.check(check);
    } catch (error) {
      const refusal = refusalOfError(error, key !== undefined);
      if (refusal.status === 500) client.tell(error);
      return { headers: {}, refusal };
    }
    const headers = limitHeaders(decision);
    if (!decision.allowed) return { headers, decision, refusal: refusalOf(decision) };
    const call = decision.ticket ? new Call(client.hold(decision), check) : undefined;
    return { headers, decision, call, gone: !(await takeTurn(decision, call, arrival.ending)) };
  }

  async #describe(request: R, { method, endpoint, ip }: Arrival): Promise<Check> {
    const { options } = this;
    const user = await options.user?.(request);
    return { user, ip: (await options.ip?.(request)) || ip, method, endpoint, ...(await options.amend?.(request)) };
  }
}

/** Resolves to whether the caller is still there. */
async function takeTurn({ waitMs }: Decision, call: Call | undefined, ending: Ending): Promise<boolean> {
  if (call) ending.listen((abandoned) => call.end(abandoned));
  if (waitMs && !ending.over()) {
    const hangUp = new AbortController();
    ending.listen(() => hangUp.abort());
    await sleep(waitMs, hangUp.signal);
  }
  if (ending.over()) call?.end(true);
  else call?.begin();
  return !ending.over();
}

function isPreflight(arrival: Arrival): boolean {
  return (
    arrival.method === 'OPTIONS' && !!arrival.header('origin') && !!arrival.header('access-control-request-method')
  );
}

/** Headgate resolves /search/%2e%2e/health to /health, where routers serve it from /search/. */
function refuseDotSegments(endpoint: string): void {
  if (/(^|\/|%2f)(\.|%2e){1,2}($|\/|%2f)/i.test(endpoint)) throw invalid('the path must have no "." or ".." segment');
}

/** The token of an `Authorization: Bearer …` header, for the `key` option. */
export function bearerToken(authorization: string | undefined): string | undefined {
  return /^Bearer +(.*)$/i.exec(authorization ?? '')?.[1];
}
