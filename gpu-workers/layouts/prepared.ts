import { completionContent, fieldsOf, promptTurns } from "../../shared/conversation/turns.ts";
import { RequestError, ResultError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import type { Completion } from "../../shared/schemas/group.ts";
import type { Prepared } from "../../shared/schemas/trainers-classify.ts";
import { endingOf, MARGIN_TOKENS } from "../text/length-limit.ts";
import type { Layout, LayoutParts } from "./layout.ts";

/** Token ids, of which the first `opening` and the last `closing` are those that a tokenizer puts around a text. */
interface Framed {
  ids: number[];
  opening: number;
  closing: number;
}

/** For input that the caller made for this model, as vLLM takes it. `tag` is the special token that ends a step. */
export function preparedLayout(parts: LayoutParts, prepared: Prepared, tag: string | undefined): Layout {
  const { text, isEncoder, options } = parts;
  const { tokenizer } = text;
  const limit = { ...options, max_tokens: prepared.kept_tokens ?? options.max_tokens };
  const keepsEnd = prepared.truncation_side === "left";
  const trustedTag = tag && tokenizer.trust(tag);
  const tagId = trustedTag ? tokenizer.idOf(trustedTag) : undefined;

  function markupOf(completion: Completion): string {
    const content = completionContent(completion);
    if (typeof content === "string") return tokenizer.trust(content);
    if (!text.template) {
      throw new RequestError("invalid_request", 'This model has no chat template. Send text as "input".', "messages");
    }
    // In a message only the step tag is meant. Other special spellings stay text, so that none forges a turn.
    const turns = promptTurns(content).map((turn) =>
      tag ? { ...turn, content: turn.content.replaceAll(tag, tokenizer.mark(0)) } : turn,
    );
    const markup = text.render(turns, undefined, limit, prepared.add_generation_prompt ? "answer" : undefined);
    return trustedTag ? markup.replaceAll(tokenizer.mark(0), trustedTag) : markup;
  }

  /** Tokenizing megabytes would take gigabytes. */
  async function beginningOf(markup: string): Promise<string> {
    const beginning = markup.slice(0, Math.max(2 ** 17, 64 * limit.max_tokens));
    if (beginning === markup || (await tokenizer.ids(beginning)).length > limit.max_tokens + MARGIN_TOKENS) {
      return beginning;
    }
    const message = `The text has more than ${formatCount(beginning.length)} characters. Shorten it.`;
    throw new ResultError("input_too_long", message);
  }

  async function tokenize(markup: string): Promise<Framed> {
    const kept = await (keepsEnd || !limit.truncate ? endingOf(tokenizer, markup, limit) : beginningOf(markup));
    const encoding = await tokenizer.encode([kept], prepared.add_special_tokens);
    const [ids, owners] = [encoding.getIds(), encoding.getSequenceIds()];
    if (!owners.includes(0)) return { ids: [], opening: 0, closing: 0 };
    return withOneFrame({ ids, opening: owners.indexOf(0), closing: ids.length - 1 - owners.lastIndexOf(0) });
  }

  function cut({ ids, opening, closing }: Framed): number[] {
    const excess = ids.length - limit.max_tokens;
    if (excess <= 0) return ids;
    // An encoder is read at its opening token, so its frame stays.
    const [first, end] = isEncoder ? [opening, ids.length - closing] : [0, ids.length];
    if (limit.truncate && excess < end - first) return ids.toSpliced(keepsEnd ? first : end - excess, excess);
    const counts = `${formatCount(ids.length)} tokens, over the limit of ${formatCount(limit.max_tokens)}`;
    const remedy = limit.truncate ? "Keep more of them" : "Shorten it, or set truncate_prompt_tokens to -1";
    throw new ResultError("input_too_long", `The input has ${counts}. ${remedy}.`);
  }

  function stepReads(ids: number[], tags: number): number[] {
    if (tags === 0) throw new ResultError("invalid_completion", `The input has no ${tag}. Put one after each step.`);
    if (tags > LIMITS.steps) {
      throw new ResultError("input_too_long", `The input has more than ${formatCount(LIMITS.steps)} steps.`);
    }
    const reads = ids.flatMap((id, index) => (id === tagId ? [index] : []));
    if (reads.length === tags) return reads;
    const message = `Truncation would drop ${tags - reads.length} of the input's ${tags} steps. Send fewer at once.`;
    throw new ResultError("input_too_long", message);
  }

  return async (_, completion) => {
    const given = fieldsOf(completion).metadata?.token_ids as number[] | undefined;
    const markup = given ? "" : markupOf(completion);
    const framed = given ? { ids: given, opening: 1, closing: 1 } : await tokenize(markup);
    if (framed.ids.length === 0) throw new ResultError("invalid_completion", "The input is empty.");
    const ids = cut(framed);
    const last = ids.findLastIndex((id) => id !== parts.skippedToken);
    const reads = trustedTag
      ? stepReads(ids, given?.filter((id) => id === tagId).length ?? markup.split(trustedTag).length - 1)
      : [isEncoder ? 0 : Math.max(last, 0)];
    const [tokens, types] = [Int32Array.from(ids), new Int32Array(ids.length)];
    return {
      passages: [{ text: markup, tokens, types, reads, isTruncated: ids.length < framed.ids.length }],
      ...(tag && { stepEnds: reads.map((_, index) => index + 1) }),
    };
  };
}

/** A text that was rendered with its BOS token, or with an encoder's whole frame, does not get it twice. */
function withOneFrame({ ids, opening, closing }: Framed): Framed {
  const repeats = (at: number, count: number): boolean =>
    ids.slice(at, at + count).every((id, index) => id === ids[at + count + index]);
  if (opening === 0 || !repeats(0, opening)) return { ids, opening, closing };
  const isClosed = repeats(ids.length - 2 * closing, closing);
  return { ids: ids.slice(opening, isClosed ? ids.length - closing : undefined), opening, closing };
}
