import type { ComponentChildren, VNode } from "preact";
import { Link } from "../router.tsx";
import { Icon, type IconName } from "./icon.tsx";

interface Look {
  kind?: "primary" | "plain" | "quiet" | "danger";
  icon?: IconName;
  children?: ComponentChildren;
}

interface ButtonProps extends Look {
  /** What a screen reader calls it, where its text does not say enough. */
  label?: string;
  type?: "button" | "submit";
  onClick?: ((button: HTMLButtonElement) => unknown) | undefined;
  isBusy?: boolean;
  disabled?: boolean;
}

/** It is only marked as disabled, since a truly disabled button would drop the keyboard's focus. */
export function Button(props: ButtonProps): VNode {
  const { kind = "plain", type = "button", icon, label, onClick, isBusy, disabled, children } = props;
  const isOff = Boolean(isBusy || disabled);
  return (
    <button
      type={type}
      class={`button ${kind}`}
      aria-label={label}
      aria-disabled={isOff}
      onClick={(event) => (isOff ? event.preventDefault() : onClick?.(event.currentTarget))}
    >
      {isBusy ? <span class="spinner" /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function LinkButton({ to, kind = "plain", icon, children }: Look & { to: string }): VNode {
  return (
    <Link to={to} class={`button ${kind}`}>
      {icon && <Icon name={icon} />}
      {children}
    </Link>
  );
}
