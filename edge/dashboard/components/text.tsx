import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../../../shared/limits.ts";

const SHOWN_CHARACTERS = 3000;

/** Users' text with its line breaks. A row may have megabytes, so the rest of a long one is laid out when asked for. */
export function LongText({ text, isCode }: { text: string; isCode?: boolean }): VNode {
  const [shown, setShown] = useState(SHOWN_CHARACTERS);
  const left = text.length - shown;
  return (
    <div class={isCode ? "text code" : "text"} dir="auto">
      {text.slice(0, shown).toWellFormed()}
      {left > 0 && (
        <button type="button" class="link more" onClick={() => setShown(shown * 8)}>
          Show more ({formatCount(left)} characters left)
        </button>
      )}
    </div>
  );
}

/** A string as it is, and anything else as JSON. */
export function Value({ value }: { value: unknown }): VNode {
  return <LongText text={typeof value === "string" ? value : JSON.stringify(value, null, 2)} isCode />;
}

/** A value that is folded away, and not rendered until it is opened. Nothing when there is none. */
export function Folded({ label, value }: { label: string; value: unknown }): VNode | null {
  const [isOpen, setOpen] = useState(false);
  if (value == null) return null;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {isOpen && <Value value={value} />}
    </details>
  );
}

interface SomeProps<Item> {
  of: Item[];
  /** How many are shown at first, and then added at a time. */
  count: number;
  noun: string;
  children: (item: Item, index: number) => ComponentChildren;
}

/** The start of a list that may be very long. */
export function Some<Item>({ of: items, count, noun, children }: SomeProps<Item>): VNode {
  const [shown, setShown] = useState(count);
  return (
    <>
      {items.slice(0, shown).map(children)}
      {items.length > shown && (
        <button type="button" class="link more" onClick={() => setShown(shown + count)}>
          Show more {noun} ({formatCount(items.length - shown)} left)
        </button>
      )}
    </>
  );
}
