// A checkpoint's template is a program, and runs on the worker's event loop.
import { createContext, Script } from "node:vm";

/** As in Jinja's sandbox. */
const MAX_RANGE = 100_000;
const CALL = new Script("render()");
const context = createContext({});

/** The context isolates nothing. It is only Node's one way to interrupt synchronous code. */
export function renderWithin(limitMs: number, render: () => string): string {
  context.render = render;
  try {
    return CALL.runInContext(context, { timeout: limitMs });
  } finally {
    context.render = undefined;
  }
}

export function boundedRange(first: number, stop?: number, step = 1): number[] {
  const [start, end] = stop === undefined ? [0, first] : [first, stop];
  const length = Math.ceil((end - start) / step);
  if (!(length <= MAX_RANGE)) throw new Error(`range() is limited to ${MAX_RANGE} numbers`);
  return Array.from({ length }, (_, index) => start + index * step);
}
