import type { Turn } from "../../shared/conversation/turns.ts";
import type { Description } from "../../shared/schemas/description.ts";
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { ModelInfo, Split } from "../../shared/schemas/scorer.ts";
import type { Sequence } from "../engine/task-queue.ts";
import type { ModelText } from "../text/model-text.ts";

/** One sequence for the model, with the text that it was made from. */
export interface Passage extends Omit<Sequence, "promptKey"> {
  text: string;
  isTruncated: boolean;
}

/** What a model is given for one completion. */
export interface Input {
  /** More than one only where a chat template rewrites earlier turns. */
  passages: Passage[];
  /** For each step, how many of the passages' reads have been made by its end. */
  stepEnds?: number[];
}

export type Context = Pick<Group, "prompt" | "tools" | "reference">;

/** Lays a completion out as one model expects it, or rejects with a ResultError. */
export type Layout = (context: Context, completion: Completion) => Promise<Input>;

/** What a layout is made from: a model, and a scorer's options with their defaults filled in. */
export interface LayoutParts {
  text: ModelText;
  description: Description;
  isEncoder: boolean;
  isCausal: boolean;
  /** A decoder is read at its last token that is not this one. */
  skippedToken: number | undefined;
  options: Pick<ModelInfo, "format" | "reasoning" | "max_tokens" | "truncate"> & { split?: Split };
}

export function withSystem(turns: Turn[], system: string | null | undefined): Turn[] {
  const hasOwn = turns[0]?.role === "system" || turns[0]?.role === "developer";
  return system == null || hasOwn ? turns : [{ role: "system", content: system }, ...turns];
}

/** The BOS token, where the description asks for it and `markup` does not start with it already. */
export function openingOf({ text, description }: LayoutParts, markup: string): { text: string; ids: number[] } {
  const spelled = text.tokenizer.trust((description.bos && text.namedTokens.bos_token) || "");
  return markup.startsWith(spelled) ? { text: "", ids: [] } : { text: spelled, ids: [text.tokenizer.idOf(spelled)] };
}
