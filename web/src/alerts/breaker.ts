import type { Schemas } from '../api';

type Incident = Schemas['Incident'];

/** What happened, in a list of incidents. */
export function breakerSummary({ plan, rule }: NonNullable<Incident['breaker']>, subject?: string): string {
  return `The breaker ${rule} of ${plan} opened${subject ? ` for ${subject}` : ''}`;
}

/** What an incident stands for, once its alert has had the hour's share. */
export const overflowNoun = ({ type }: Incident) => (type === 'breaker' ? 'more breaker' : 'more quota');
