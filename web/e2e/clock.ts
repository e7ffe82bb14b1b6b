import type { BrowserContext } from '@playwright/test';

const minute = 60_000;

/** Far from the end of any day, month or billing period. */
const start = Date.parse('2025-03-10T12:00:00Z');

/** Runs at the speed of real time, from the first minute after `start`. A test's server and browser both follow it. */
export class Clock {
  /** Whole minutes, so that the server's loops, which wake by the real time, stay in step with its usage buckets. */
  shiftMs = start - Math.floor(Date.now() / minute) * minute;

  now() {
    return Date.now() + this.shiftMs;
  }

  /** Replaces only `Date`. Playwright's own clock would also replace timers and `performance`, which tests rely on. */
  async useIn(context: BrowserContext) {
    const replaceDate = (shiftMs: number) => {
      const page = globalThis as typeof globalThis & { RealDate?: DateConstructor };
      const RealDate = (page.RealDate ??= Date);
      const now = () => RealDate.now() + shiftMs;
      page.Date = new Proxy(RealDate, {
        construct: (_, args, type) => Reflect.construct(RealDate, args.length > 0 ? args : [now()], type) as Date,
        get: (_, name) => (name === 'now' ? now : (Reflect.get(RealDate, name) as unknown)),
      });
    };
    await context.addInitScript(replaceDate, this.shiftMs);
    await Promise.all(context.pages().map((page) => page.evaluate(replaceDate, this.shiftMs)));
  }

  /** Jumps by whole minutes, to the first one after a time. */
  moveTo(time: string) {
    this.shiftMs += Math.ceil((Date.parse(time) - this.now()) / minute) * minute;
  }
}
