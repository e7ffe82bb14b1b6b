import type { ServerResponse } from 'node:http';
import type { Call, Ending } from './call.js';

export function endingOf(response: ServerResponse): Ending {
  // HTTP/2's response has a stream in place of `destroyed`.
  const { stream } = response as { stream?: { destroyed: boolean } };
  return {
    over: () => response.destroyed || response.writableEnded || stream?.destroyed === true,
    listen: (listener) => response.once('close', () => listener(!response.writableEnded)),
  };
}

/** Node has no event for the start of a response, but every response passes through `writeHead`. */
export function watchHead(response: ServerResponse, call: Call): void {
  const writeHead = response.writeHead.bind(response) as (status: number, ...rest: unknown[]) => ServerResponse;
  response.writeHead = (status: number, ...rest: unknown[]) => {
    call.answer(status >= 500);
    return writeHead(status, ...rest);
  };
}
