interface Details {
  status?: number;
  type?: string;
  pointer?: string;
  outage?: boolean;
  cause?: unknown;
}

/** A call that Headgate refused, that the client knew it would refuse, or that got no answer. */
export class HeadgateError extends Error {
  override readonly name = 'HeadgateError';
  /** The HTTP status, or 0 if there was none. */
  readonly status: number;
  /** Such as `invalid`, `unauthenticated` or `overloaded`. For usage that was not recorded, the decision's reason. */
  readonly type: string | undefined;
  /** Locates the field at fault, as a JSON Pointer. */
  readonly pointer: string | undefined;
  /** Headgate is unreachable, slow or overloaded. Otherwise the call itself is at fault. */
  readonly outage: boolean;

  constructor(message: string, { status = 0, type, pointer, outage = false, cause }: Details = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.status = status;
    this.type = type;
    this.pointer = pointer;
    this.outage = outage;
  }
}

export const invalid = (message: string) => new HeadgateError(message, { status: 400, type: 'invalid' });

export const tooLarge = (message: string) => new HeadgateError(message, { status: 413, type: 'too-large' });

export const noAnswer = (why: string, cause?: unknown) =>
  new HeadgateError(`no answer from Headgate: ${why}`, { outage: true, cause });

export const isOutage = (error: unknown): error is HeadgateError => error instanceof HeadgateError && error.outage;

export const statusOf = (error: unknown) => (error instanceof HeadgateError ? error.status : 0);

export const asError = (thrown: unknown) => (thrown instanceof Error ? thrown : new Error(String(thrown)));
