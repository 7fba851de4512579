import type { ComponentChildren, VNode } from "preact";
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
    element?.querySelector<HTMLElement>("input, select, textarea")?.focus();
    // Closing it is what gives the focus back to its opener.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} class={isWide ? "wide" : undefined} aria-label={title} onClose={onClose}>
      <header class="dialog-header">
        <h2>{title}</h2>
        <Button kind="quiet" icon="close" label="Close" onClick={onClose} />
      </header>
      <div class="stack">{children}</div>
    </dialog>
  );
}

interface ConfirmProps {
  /** The button's text. */
  label: string;
  /** The dialog's title, and the text of the button that goes ahead. */
  title: string;
  onConfirm: () => Promise<unknown>;
  /** What will happen. */
  children: ComponentChildren;
}

/** A button for what cannot be undone. */
export function ConfirmButton({ label, title, onConfirm, children }: ConfirmProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  const action = useAction(() => onConfirm().then(close));
  return (
    <>
      <Button onClick={() => setOpen(true)}>{label}</Button>
      {isOpen && (
        <Dialog title={title} onClose={close}>
          <Form action={action} submit={title} isDangerous beside={<Button onClick={close}>Go back</Button>}>
            <p>{children}</p>
          </Form>
        </Dialog>
      )}
    </>
  );
}
