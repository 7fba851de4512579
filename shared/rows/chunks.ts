import { RequestError } from "../errors.ts";

/** Reads until `isEnough` says so of an item. `all` starts again from the first item. */
export async function peek<Item>(
  items: AsyncIterable<Item>,
  isEnough: (item: Item) => boolean,
): Promise<{ head: Item[]; all: AsyncIterable<Item> }> {
  const iterator = items[Symbol.asyncIterator]();
  const head: Item[] = [];
  for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
    head.push(next.value);
    if (isEnough(next.value)) break;
  }
  async function* all(): AsyncGenerator<Item> {
    try {
      yield* head;
      for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
    } finally {
      await iterator.return?.();
    }
  }
  return { head, all: all() };
}

/** For `peek`: enough once the chunks are this long together. */
export function reaches(length: number): (chunk: { length: number }) => boolean {
  let seen = 0;
  return (chunk) => {
    seen += chunk.length;
    return seen >= length;
  };
}

export async function* decodeUtf8(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });
  for await (const chunk of bytes) {
    try {
      yield decoder.decode(chunk, { stream: true });
    } catch {
      throw new RequestError("invalid_json", "It is not UTF-8 text. Save it as JSON Lines, JSON or CSV in UTF-8.");
    }
  }
  // The decoder is not flushed: a file that was cut inside a character has a last row that fails alone, as JSON.
}
