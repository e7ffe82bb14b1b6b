import { type FieldError, TextArea } from '../ui';

interface MetaFieldProps {
  value: string;
  onChange: (text: string) => void;
  error?: FieldError;
  /** What is particular to a key's, or to an owner's. */
  note: string;
}

export function MetaField({ note, ...field }: MetaFieldProps) {
  const hint = `Up to 4 KiB of JSON, returned with each decision. ${note}`;
  return <TextArea label="Metadata" placeholder='{"tier": "gold"}' hint={hint} {...field} />;
}

/** For `Facts`, which leaves out what is undefined. */
export const metaFact = (meta: unknown) => (meta === undefined ? undefined : <code>{JSON.stringify(meta)}</code>);
