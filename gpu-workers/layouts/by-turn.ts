import { setImmediate as otherWork } from "node:timers/promises";
import type { SteppedTurn } from "../../shared/conversation/steps.ts";
import { ResultError } from "../../shared/errors.ts";
import { LIMITS } from "../../shared/limits.ts";
import { endingOf } from "../text/length-limit.ts";
import type { LayoutParts } from "./layout.ts";

/** A rendering, with the assistant's turns that it has as they were when each was the last. */
export interface Rendering {
  markup: string;
  turns: { index: number; end: number }[];
}

/**
 * Some templates rewrite a turn once another follows it: Qwen3's drops its reasoning. So that later turns change no
 * score, each is rendered as the last, and those that a later rendering starts with share that one.
 */
export async function renderByTurn(
  turns: SteppedTurn[],
  renderThrough: (index: number) => string,
  { text, options }: LayoutParts,
): Promise<Rendering[]> {
  const indices = [...turns.keys()].filter((index) => turns[index]?.turn.role === "assistant");
  if (indices.length > LIMITS.assistantTurns) {
    const message = `The completion has more than ${LIMITS.assistantTurns} assistant turns. Score it in parts.`;
    throw new ResultError("input_too_long", message);
  }
  const renderings: Rendering[] = [];
  for (const index of indices.toReversed()) {
    const markup = renderThrough(index);
    if (!renderings[0]?.markup.startsWith(markup)) {
      await endingOf(text.tokenizer, markup.replace(text.tokenizer.marks, ""), options);
      renderings.unshift({ markup, turns: [] });
    }
    renderings[0]?.turns.unshift({ index, end: markup.length });
    if (indices.length > 1) await otherWork();
  }
  return renderings;
}
