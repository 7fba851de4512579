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
  // Not a generator, which would add its own promises to every item.
  const again = head.values();
  const all: AsyncIterator<Item> = {
    next() {
      const next = again.next();
      return next.done ? iterator.next() : Promise.resolve(next);
    },
    return: async () => (await iterator.return?.()) ?? { done: true, value: undefined },
  };
  return { head, all: { [Symbol.asyncIterator]: () => all } };
}

/** For `peek`: enough once the chunks are this long together. */
export function reaches(length: number): (chunk: { length: number }) => boolean {
  let seen = 0;
  return (chunk) => {
    seen += chunk.length;
    return seen >= length;
  };
}
