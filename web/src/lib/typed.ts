import { ApiError } from '../api';

/** An error that a form shows at the field with this pointer, as it does the server's. */
export const invalid = (pointer: string, detail: string) => new ApiError(detail, 400, pointer);

/** What to ask about a number such as 1.000, which is a thousand in many countries. */
export function doubtAbout(typed: string): string | undefined {
  const text = typed.trim();
  if (!/^[1-9]\d{0,2}\.\d{3}$/.test(text)) return undefined;
  return `Is ${text} meant as ${text.replace('.', '')} or as ${Number(text)}? Write it that way.`;
}

/** Reads a number as people type it: 1000, 1,000 or 1 000. "1,5" and "1.000" stay text, since each has two meanings. */
export function amountOf(typed: string): number | string | undefined {
  const text = typed.trim();
  if (text === '') return undefined;
  if (doubtAbout(text)) return text;
  const plain = /^[1-9]\d{0,2}([,_\s]\d{3})+$/.test(text) ? text.replace(/\D/g, '') : text;
  return /^-?(\d+\.?\d*|\.\d+)(e\+?\d{1,2})?$/i.test(plain) ? Number(plain) : text;
}

/** Nothing typed is undefined. */
export function wholeNumber(typed: string, pointer: string): number | undefined {
  const amount = amountOf(typed);
  if (amount === undefined || (typeof amount === 'number' && Number.isInteger(amount) && amount >= 0)) return amount;
  throw invalid(pointer, doubtAbout(typed) ?? 'Enter a whole number, such as 1,000.');
}

const hour = 3_600_000;

export const hourOptions = [
  { value: '1', label: '1 hour' },
  { value: '4', label: '4 hours' },
  { value: '24', label: '1 day' },
  { value: '168', label: '7 days' },
  { value: '720', label: '30 days' },
];

export const hoursFromNow = (hours: string) => new Date(Date.now() + Number(hours) * hour).toISOString();
