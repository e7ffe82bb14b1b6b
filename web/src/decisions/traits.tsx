import type { Schemas } from '../api';
import { invalid } from '../lib/typed';
import { toggled } from '../lib/values';
import { isKeyId, KeyName } from '../shared/links';
import { Checkbox } from '../ui';

/** One value of a check that a match can name. `field` is spelled as in a rule's `by`. */
export interface Trait {
  field: string;
  label: string;
  value: string;
}

/** An end user's path must not turn into a pattern that fits other people's. */
const isLiteral = (endpoint: string) => !/[*{}?#]|\/:/.test(endpoint);

/** NAT64, Teredo and the ranges that begin with zeros put unrelated IPv4 clients in one /64. */
const sharesItsNetwork = (ip: string) => /^(64:ff9b:|2001:0?:|::)/.test(ip);

const networkOf = (ip: string, bits: number) => (ip.includes(':') && !sharesItsNetwork(ip) ? `${ip}/${bits}` : ip);

export function traitsOf({ owner, check }: Schemas['LoggedDecision'], ipv6Prefix = 64): Trait[] {
  const { user, ip, method, endpoint, attrs } = check;
  const all = [
    { field: 'owner', label: 'Owner', value: owner },
    { field: 'user', label: 'User', value: user },
    { field: 'ip', label: 'Address', value: ip && networkOf(ip, ipv6Prefix) },
    { field: 'method', label: 'Method', value: method },
    { field: 'endpoint', label: 'Endpoint', value: endpoint && isLiteral(endpoint) ? endpoint : undefined },
    ...Object.entries(attrs ?? {}).map(([name, value]) => ({
      field: `attr.${name}`,
      label: `Attribute ${name}`,
      value,
    })),
  ];
  return all.filter((trait): trait is Trait => Boolean(trait.value));
}

/** The fields that name the counter of a rule with this `by`, or else the person behind the check. */
export function suggestedFields(traits: Trait[], by: string[] = []): string[] {
  const present = traits.map((trait) => trait.field);
  // An attr that the check did not send was captured from its path.
  const counted = by.map((field) => (field.startsWith('attr.') && !present.includes(field) ? 'endpoint' : field));
  const usable = present.filter((field) => counted.includes(field));
  return usable.length > 0 ? usable : present.filter((field) => field === 'user' || field === 'ip').slice(0, 1);
}

export function matchOf(traits: Trait[], fields: string[]): Schemas['Match'] {
  const chosen = traits.filter((trait) => fields.includes(trait.field));
  if (chosen.length === 0) throw invalid('/match', 'Tick at least one value for checks to match.');
  const attrs = chosen.filter(({ field }) => field.startsWith('attr.'));
  const lists = (some: Trait[]) =>
    Object.fromEntries(some.map(({ field, value }) => [field.replace(/^attr\./, ''), [value]]));
  return {
    ...lists(chosen.filter((trait) => !attrs.includes(trait))),
    ...(attrs.length > 0 && { attrs: lists(attrs) }),
  };
}

/** How far a match with these fields reaches. */
export function Reach({ plan, fields }: { plan: string; fields: string[] }) {
  return (
    <>
      {fields.includes('owner') ? 'this owner’s keys' : 'every owner’s keys'} on the plan <strong>{plan}</strong>
    </>
  );
}

export function TraitPicker({
  traits,
  fields,
  onChange,
}: {
  traits: Trait[];
  fields: string[];
  onChange: (fields: string[]) => void;
}) {
  return (
    <fieldset class="stack tight">
      <legend>Checks that have all of</legend>
      {traits.map(({ field, label, value }) => (
        <Checkbox
          key={field}
          label={
            <>
              {label}{' '}
              <code class="wrap-anywhere">{field === 'owner' && isKeyId(value) ? <KeyName id={value} /> : value}</code>
            </>
          }
          checked={fields.includes(field)}
          onChange={(on) => onChange(toggled(fields, field, on))}
        />
      ))}
    </fieldset>
  );
}
