/** Each holds a part in memory. */
const WIDTH = 4;

/** The results in order, with a few worked on at once. When it ends, even by a failure, none is still running. */
export async function* overlapped<Item, Value>(
  items: Iterable<Item> | AsyncIterable<Item>,
  work: (item: Item) => Promise<Value>,
): AsyncGenerator<Value> {
  const running: Promise<Value>[] = [];
  try {
    for await (const item of items) {
      const started = work(item);
      // Its failure is thrown when its turn comes.
      started.catch(() => {});
      if (running.push(started) === WIDTH) yield await (running.shift() as Promise<Value>);
    }
    for (const last of running) yield await last;
  } finally {
    await Promise.allSettled(running);
  }
}
