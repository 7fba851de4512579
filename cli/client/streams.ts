import { messageOf } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import { splitLines } from "../../shared/lines.ts";
import { withQuery } from "./paths.ts";
import { RewardlineError } from "./rewardline-error.ts";
import type { Stream, Transport } from "./transport.ts";

export interface RowStream {
  path: string;
  query?: Record<string, string | undefined>;
  from: number;
  /** The row after the last that is wanted. */
  end: number;
  /** Whether every row up to `end` exists, so that fewer mean a break. */
  isWhole: boolean;
}

const LINE_FEED = 10;

/** Rows of JSON Lines, each once and in order. A stream that breaks is opened again at the next row. */
export async function* streamRows<Line extends { row: number }>(
  transport: Transport,
  { path, query, from, end, isWhole }: RowStream,
  signal: AbortSignal | undefined,
): AsyncGenerator<Line> {
  for (let next = from, failures = 0; next < end; ) {
    const limit = Number.isFinite(end) ? end - next : undefined;
    const stream = await transport.stream(withQuery(path, { ...query, from: next, limit }), signal);
    let cause: string | undefined;
    for await (const line of untilBreak(parsed<Line>(stream), (why) => (cause = why))) {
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
  let wasLines: boolean | undefined;
  for (let given = 0, failures = 0; ; ) {
    const stream = await transport.stream(path, signal);
    const isLines = stream.lines !== undefined;
    if (given > 0 && isLines !== wasLines) {
      stream.body.on("error", () => {}).destroy();
      throw broken(`byte ${formatCount(given)}`, "rows were appended meanwhile");
    }
    wasLines = isLines;
    let read = 0;
    let cause: string | undefined;
    const chunks: AsyncIterable<Uint8Array> = isLines ? encoded(stream) : stream.body;
    for await (const chunk of untilBreak(chunks, (why) => (cause = why))) {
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

/**
 * Only lines that are known to be whole. A stream that breaks can end as a sound one does, after a part of a line
 * and an error, so each line waits for the next. The request's id tells that error from a row that looks like one.
 */
async function* wholeLines({ body, lines, requestId }: Stream): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let endsInLineFeed = true;
  async function* texts(): AsyncGenerator<string> {
    for await (const chunk of body as AsyncIterable<Uint8Array>) {
      endsInLineFeed = chunk.at(-1) === LINE_FEED;
      yield decoder.decode(chunk, { stream: true });
    }
  }
  let held: string | undefined;
  let count = 0;
  for await (const line of splitLines(texts())) {
    if (line.startsWith('{"error"') && line.includes(`"${requestId}"`)) throw new Error("the platform failed");
    if (held !== undefined) yield held;
    held = line;
    count++;
  }
  if (!endsInLineFeed) throw new Error("it ended inside a line");
  if (held !== undefined) yield held;
  if (count < (lines ?? 0)) throw new Error("it ended early");
}

async function* parsed<Line>(stream: Stream): AsyncGenerator<Line> {
  for await (const line of wholeLines(stream)) yield JSON.parse(line);
}

async function* encoded(stream: Stream): AsyncGenerator<Uint8Array> {
  for await (const line of wholeLines(stream)) yield Buffer.from(`${line}\n`);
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
