import type { ComponentChildren, JSX } from 'preact';
import { Icon, type IconName } from './Icon';

interface Look {
  variant?: 'primary' | 'secondary' | 'ghost' | 'danger';
  small?: boolean;
  icon?: IconName;
  /** Without children, give an aria-label. */
  children?: ComponentChildren;
}

function classOf({ variant = 'secondary', small, children }: Look) {
  return `button ${variant}${small ? ' compact' : ''}${children ? '' : ' icon-only'}`;
}

type ButtonProps = Look & { pending?: boolean } & Omit<JSX.IntrinsicElements['button'], keyof Look>;

export function Button({ variant, small, icon, pending, children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={classOf({ variant, small, children })} aria-busy={pending} {...rest}>
      {pending ? <span class="spinner" /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function LinkButton(props: Look & { href: string }) {
  return (
    <a class={classOf(props)} href={props.href}>
      {props.icon && <Icon name={props.icon} />}
      {props.children}
    </a>
  );
}
