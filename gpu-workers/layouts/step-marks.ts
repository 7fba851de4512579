import { ResultError } from "../../shared/errors.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import { endingOf, excessOf } from "../text/length-limit.ts";
import { type LayoutParts, openingOf, type Passage } from "./layout.ts";

const [READ, UNREAD, CUT] = [0, 1, 2];

/**
 * Carries a model's step markers through its template as secret marks, then tokenizes the text between them and
 * puts the marker's ids in their places. So no step can merge with its marker, or add one by spelling it.
 */
export class StepMarks {
  /** Stands for a marker at which a step is read. */
  readonly read: string;
  readonly #parts: LayoutParts;
  readonly #marker: string;
  readonly #markerIds: number[];

  private constructor(parts: LayoutParts, marker: string, markerIds: number[]) {
    this.read = parts.text.tokenizer.mark(READ);
    this.#parts = parts;
    this.#marker = marker;
    this.#markerIds = markerIds;
  }

  static async of(parts: LayoutParts): Promise<StepMarks> {
    const { tokenizer } = parts.text;
    const { marker: spelled, tokenize } = parts.description.steps ?? {};
    const marker = tokenizer.trust(spelled ?? "");
    const ids = await (tokenize === "steps" ? tokenizer.ids(marker) : tokenizer.idsAfter("", marker));
    const isUnknown = ids.some((id) => tokenizer.spell(id) === parts.text.namedTokens.unk_token);
    if (ids.length === 0 || isUnknown || (ids.length > 1 && /^<.*>$/.test(marker))) {
      throw unsupported(`its tokenizer has no token for the step marker ${JSON.stringify(spelled)}`);
    }
    return new StepMarks(parts, marker, ids);
  }

  write(steps: string[]): string {
    const { tokenizer } = this.#parts.text;
    const { separator, tokenize } = this.#parts.description.steps ?? {};
    const start = this.#isJoined() ? "" : tokenizer.mark(CUT);
    const body = (step: string): string => {
      if (tokenize !== "lines") return step;
      const lines = step.split("\n", this.#parts.options.max_tokens + 1);
      excessOf(lines.length, this.#parts.options, 0);
      return lines.join(tokenizer.mark(UNREAD));
    };
    return steps.map((step) => start + body(step) + this.read).join(separator ?? "");
  }

  /** `markup` must have `count` marks to read, of which the first `skipped` are left unread. */
  async tokenize(markup: string, count: number, skipped: number, firstStep: string): Promise<Passage> {
    const { text, description, isCausal, options } = this.#parts;
    const { tokenizer } = text;
    // Text and the numbers of marks take turns.
    const [first = "", ...rest] = markup.split(tokenizer.marks);
    if (isCausal) rest.pop();
    const marked = rest.map((piece, index) => (index % 2 === 1 ? piece : Number(piece) === CUT ? "" : this.#marker));
    await endingOf(tokenizer, marked.join(""), options, false);

    const opening = openingOf(this.#parts, first);
    const ids = [...opening.ids, ...(await tokenizer.ids(await endingOf(tokenizer, first, options)))];
    const isReadBefore = description.steps?.read === "before_marker";
    const promptTokens = ids.length - opening.ids.length - Number(isReadBefore);
    const reads: number[] = [];
    for (const [index, piece] of rest.entries()) {
      const start = ids.length;
      for (const id of await (index % 2 === 1 ? this.#textIds(piece) : this.#markIds(Number(piece)))) ids.push(id);
      if (index % 2 === 0 && Number(piece) === READ) reads.push((isReadBefore ? start : ids.length) - 1);
    }
    if (reads.length !== count) {
      const message = `The model's template keeps ${reads.length} of ${count} steps. Take any <think> tags out of them.`;
      throw new ResultError("template_failed", message);
    }
    if (reads.includes(-1))
      throw new ResultError("invalid_completion", "The prompt and the first step are both empty.");

    // Where the first step is tokenized with the prompt, its tokens are not the prompt's to lose.
    const isShared = ids.length > options.max_tokens && (this.#isJoined() || description.steps?.as_turns);
    const stepTokens = isShared ? await tokenizer.ids(await endingOf(tokenizer, firstStep, options, false)) : [];
    const excess = excessOf(ids.length, options, promptTokens - stepTokens.length);
    ids.splice(opening.ids.length, excess);
    return {
      text: opening.text + first + marked.join(""),
      tokens: Int32Array.from(ids),
      types: new Int32Array(ids.length),
      reads: reads.slice(skipped).map((read) => read - excess),
      isTruncated: excess > 0,
    };
  }

  #isJoined(): boolean {
    return (this.#parts.description.steps?.tokenize ?? "joined") === "joined";
  }

  #markIds(mark: number): number[] {
    return mark === CUT ? [] : this.#markerIds;
  }

  #textIds(piece: string): Promise<number[]> {
    const { tokenizer } = this.#parts.text;
    return this.#isJoined() ? tokenizer.idsAfter(this.#marker, piece) : tokenizer.ids(piece);
  }
}
