import type { ComponentChildren, ComponentProps, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../api/hooks.ts";
import { Button } from "./button.tsx";
import { Form } from "./fields.tsx";

interface DialogProps {
  title: string;
  onClose: () => void;
  isWide?: boolean;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser keeps the focus inside it, and Escape closes it. */
export function Dialog({ title, onClose, isWide, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("input, select, textarea, .primary")?.focus();
    // Closing it is what gives the focus back to its opener.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      class={isWide ? "wide" : undefined}
      aria-label={title}
      onClose={({ currentTarget }) => currentTarget.isConnected && onClose()}
    >
      <header class="dialog-header">
        <h2>{title}</h2>
        <Button kind="quiet" icon="close" label="Close" onClick={onClose} />
      </header>
      <div class="stack">{children}</div>
    </dialog>
  );
}

interface FormDialogProps extends Omit<DialogProps, "isWide"> {
  /** The dialog closes when this resolves, and shows the error when it rejects. */
  onSubmit: () => Promise<unknown>;
  isDangerous?: boolean;
}

/** Its title is also the text of the button that goes ahead. */
export function FormDialog({ title, onSubmit, onClose, isDangerous, children }: FormDialogProps): VNode {
  const action = useAction(() => onSubmit().then(onClose));
  return (
    <Dialog title={title} onClose={onClose}>
      <Form
        action={action}
        submit={title}
        isDangerous={isDangerous}
        beside={<Button onClick={onClose}>Go back</Button>}
      >
        {children}
      </Form>
    </Dialog>
  );
}

interface OpenerProps extends Pick<ComponentProps<typeof Button>, "kind" | "icon"> {
  label: string;
  /** Rendered afresh at each opening, so a form starts empty. */
  children: (close: () => void) => ComponentChildren;
}

/** A button that opens a dialog. */
export function Opener({ label, children, ...look }: OpenerProps): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...look} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && children(() => setOpen(false))}
    </>
  );
}

interface ConfirmProps {
  /** The button's text. */
  label: string;
  title: string;
  onConfirm: () => Promise<unknown>;
  /** What will happen. */
  children: ComponentChildren;
}

/** A button for what cannot be undone. */
export function ConfirmButton({ label, title, onConfirm, children }: ConfirmProps): VNode {
  return (
    <Opener label={label}>
      {(close) => (
        <FormDialog title={title} onSubmit={onConfirm} onClose={close} isDangerous>
          <p>{children}</p>
        </FormDialog>
      )}
    </Opener>
  );
}
