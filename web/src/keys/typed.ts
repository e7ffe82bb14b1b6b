import { ApiError } from '../api';

/** An error that a form shows at the field with this pointer, as it does the server's. */
export const invalid = (pointer: string, detail: string) => new ApiError(detail, 400, pointer);

/** Reads "5000", "5,000" or "5 000". Nothing typed is undefined. */
export function wholeNumber(typed: string, pointer: string): number | undefined {
  const text = typed.trim();
  if (text === '') return undefined;
  if (!/^(\d+|\d{1,3}([,_\s]\d{3})+)$/.test(text)) throw invalid(pointer, 'Enter a whole number, such as 1,000.');
  return Number(text.replace(/\D/g, ''));
}

/** A time as the value of a datetime-local input. */
export function toLocalInput(at: string | undefined): string {
  if (!at) return '';
  const time = new Date(at);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export const fromLocalInput = (typed: string) => (typed ? new Date(typed).toISOString() : undefined);

const hour = 3_600_000;

export const hourOptions = [
  { value: '1', label: '1 hour' },
  { value: '4', label: '4 hours' },
  { value: '24', label: '1 day' },
  { value: '168', label: '7 days' },
  { value: '720', label: '30 days' },
];

export const hoursFromNow = (hours: string) => new Date(Date.now() + Number(hours) * hour).toISOString();

/** The fields of a body whose inputs were touched, so that an edit spares what someone else changed meanwhile. */
export function touched<Body extends object>(body: Body, before: Body): Partial<Body> {
  const differs = ([name, value]: [string, unknown]) =>
    JSON.stringify(value) !== JSON.stringify(before[name as keyof Body]);
  return Object.fromEntries(Object.entries(body).filter(differs)) as Partial<Body>;
}
