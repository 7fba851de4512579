import { conversationOf, joinedText } from "../../shared/conversation/conversation.ts";
import { type SteppedTurn, solutionOf } from "../../shared/conversation/steps.ts";
import type { Turn } from "../../shared/conversation/turns.ts";
import { ResultError } from "../../shared/errors.ts";
import type { Ending } from "../text/chat-template.ts";
import { endingOf, excessOf } from "../text/length-limit.ts";
import { renderByTurn } from "./by-turn.ts";
import type { Layout, LayoutParts, Passage } from "./layout.ts";
import { droppedText, stepEndsIn } from "./step-ends.ts";

/** The stretch of a rendering that the policy wrote in one turn, and where in the rendering its steps end. */
interface Span {
  start: number;
  end: number;
  stepEnds: number[];
}

/** Reads the log-probability of each token that the assistant wrote, through the end of each of its turns. */
export function likelihoodLayout(parts: LayoutParts): Layout {
  const { text, options } = parts;
  return async (context, completion) => {
    const conversation = conversationOf(context.prompt, completion, options);
    const { turns, isAgent } = solutionOf(completion, conversation.completion, options.split);
    const render = (answer: Turn[], ending?: Ending): string =>
      options.format === "raw"
        ? text.tokenizer.trust(joinedText(conversation.prompt)) + joinedText(answer)
        : text.render([...conversation.prompt, ...answer], context.tools, options, ending);
    const before = (index: number): Turn[] => conversation.completion.slice(0, index);

    function spanOf(markup: string, index: number, end: number): Span {
      const stepped = turns[index] as SteppedTurn;
      const inner = isAgent ? stepped.steps.slice(0, -1) : stepped.steps;
      const renderWith = (content: string): string => render([...before(index), { ...stepped.turn, content }]);
      const stepEnds = stepEndsIn(markup.slice(0, end), stepped.turn.content, inner, renderWith, text.tokenizer);
      const start = commonLength(markup, render(before(index), "answer"));
      const closesReasoning = (own: string): boolean => text.tokenizer.reveal(own).includes("</think>");
      if (closesReasoning(stepped.turn.content) && !closesReasoning(markup.slice(start, end))) throw droppedText();
      return { start, end, stepEnds: isAgent ? [...stepEnds, end] : stepEnds };
    }

    const input = { passages: [] as Passage[], stepEnds: [] as number[] };
    let earlierReads = 0;
    for (const { markup, turns: own } of await renderByTurn(turns, (index) => render(before(index + 1)), parts)) {
      const spans = own.map(({ index, end }) => spanOf(markup, index, end));
      const { passage, stepEnds } = await passageOf(markup, spans, parts);
      input.passages.push(passage);
      input.stepEnds.push(...stepEnds.map((reads) => earlierReads + reads));
      earlierReads += passage.reads.length;
    }
    return input;
  };
}

/** The text is tokenized whole, as the policy's trainer does, and its tokens are told apart by where they end. */
async function passageOf(
  markup: string,
  spans: Span[],
  { text, options }: LayoutParts,
): Promise<{ passage: Passage; stepEnds: number[] }> {
  const ending = await endingOf(text.tokenizer, markup, options);
  const { ids, ends } = await text.tokenizer.locate(ending, markup.length - ending.length);
  const written = [...ids.keys()].filter((index) =>
    spans.some(({ start, end }) => (ends[index] ?? 0) > start && (ends[index] ?? 0) <= end),
  );
  const [first] = written;
  if (first === undefined) throw new ResultError("invalid_completion", "The completion has no tokens.");
  const hasLostTurns = markup.length - ending.length > (spans[0]?.start ?? 0);
  const excess = excessOf(ids.length, options, hasLostTurns ? 0 : first - 1);
  if (first === 0) {
    const message = "Nothing comes before the completion's first token, so it has no probability. Give a prompt.";
    throw new ResultError("invalid_completion", message);
  }

  let counted = 0;
  const stepEnds = spans
    .flatMap((span) => span.stepEnds)
    .map((end) => {
      while ((ends[written[counted] ?? -1] ?? Infinity) <= end) counted++;
      return counted;
    });
  const passage = {
    text: markup,
    tokens: Int32Array.from(ids.slice(excess)),
    types: new Int32Array(ids.length - excess),
    reads: written.map((index) => index - 1 - excess),
    asked: written.map((index) => ids.slice(index, index + 1)),
    isTruncated: excess > 0,
  };
  return { passage, stepEnds };
}

function commonLength(a: string, b: string): number {
  let length = 0;
  while (length < b.length && a[length] === b[length]) length++;
  return length;
}
