import type { ComponentChildren } from 'preact';
import type { Mutation } from '../api';
import { Notice } from './layout';

export interface FormProps {
  mutation: Mutation;
  /** The pointers whose errors the fields show themselves. Any other error is shown above them. */
  fields?: string[];
  children?: ComponentChildren;
}

export function Form({ mutation, fields = [], children }: FormProps) {
  const atField = fields.some((pointer) => mutation.errorAt(pointer));
  const submit = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
    mutation.run();
  };
  return (
    <form class="stack" onSubmit={submit}>
      {mutation.error && !atField && <Notice tone="danger">{mutation.error.message}</Notice>}
      {children}
    </form>
  );
}
