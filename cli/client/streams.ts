import type { Readable } from "node:stream";
import { messageOf } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import { splitLines } from "../../shared/lines.ts";
import { withQuery } from "./paths.ts";
import { RewardlineError } from "./rewardline-error.ts";
import type { Transport } from "./transport.ts";

export interface RowStream {
  path: string;
  query?: Record<string, string | undefined>;
  from: number;
  /** The row after the last that is wanted. */
  end: number;
  /** Whether every row up to `end` exists, so that fewer mean a break. */
  isWhole: boolean;
}

/** Rows of JSON Lines, each once and in order. A stream that breaks is opened again at the next row. */
export async function* streamRows<Line extends { row: number }>(
  transport: Transport,
  { path, query, from, end, isWhole }: RowStream,
  signal: AbortSignal | undefined,
): AsyncGenerator<Line> {
  for (let next = from, failures = 0; next < end; ) {
    const limit = Number.isFinite(end) ? end - next : undefined;
    const body = await transport.stream(withQuery(path, { ...query, from: next, limit }), signal);
    let cause: string | undefined;
    for await (const line of untilBreak(parsed<Line>(body), (why) => (cause = why))) {
      signal?.throwIfAborted();
      if (line.row !== next) {
        cause = `row ${line.row} came in its place`;
        break;
      }
      next++;
      failures = 0;
      yield line;
    }
    signal?.throwIfAborted();
    if (cause === undefined && !isWhole) return;
    if (next < end) await transport.afterBreak(broken(`row ${formatCount(next)}`, cause), ++failures, signal);
  }
}

/** A file's bytes, each once. The route has no ranges, so after a break those that were given are read and dropped. */
export async function* streamBytes(
  transport: Transport,
  path: string,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  for (let given = 0, failures = 0; ; ) {
    const body = await transport.stream(path, signal);
    let read = 0;
    let cause: string | undefined;
    for await (const chunk of untilBreak<Uint8Array>(body, (why) => (cause = why))) {
      read += chunk.length;
      if (read <= given) continue;
      const fresh = chunk.subarray(chunk.length - (read - given));
      given = read;
      failures = 0;
      yield fresh;
    }
    signal?.throwIfAborted();
    if (cause === undefined && read === given) return;
    await transport.afterBreak(broken(`byte ${formatCount(given)}`, cause), ++failures, signal);
  }
}

async function* parsed<Line>(body: Readable): AsyncGenerator<Line> {
  const decoder = new TextDecoder();
  async function* texts(): AsyncGenerator<string> {
    for await (const chunk of body) yield decoder.decode(chunk, { stream: true });
  }
  for await (const text of splitLines(texts())) yield JSON.parse(text);
}

async function* untilBreak<Item>(items: AsyncIterable<Item>, onBreak: (cause: string) => void): AsyncGenerator<Item> {
  try {
    yield* items;
  } catch (error) {
    onBreak(messageOf(error));
  }
}

function broken(place: string, cause = "it ended early"): RewardlineError {
  const message = `The answer keeps breaking off at ${place} (${cause}). Ask for it again.`;
  return new RewardlineError({ code: "unexpected_answer", message });
}
