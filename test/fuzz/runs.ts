import { createContext, Script } from "node:vm";
import fc from "fast-check";

/** How many times the usual number of inputs to try. */
export const SCALE = Number(process.env.REWARDLINE_FUZZ_SCALE ?? 1);
export const SEED = Number(process.env.REWARDLINE_FUZZ_SEED ?? 1);
/** Thousands of times what any of these inputs should take, so that only a hang meets it. */
export const HANG_MS = 60_000;
export const PATIENTLY = { timeout: 600_000 * Math.max(SCALE, 1) };

/** Checks `holds` on seeded inputs, and shrinks one that fails. A loop that never yields is stopped too. */
export function fuzz<Input>(inputs: fc.Arbitrary<Input>, runs: number, holds: (input: Input) => unknown) {
  const [context, check] = [createContext({ holds }), new Script("holds(input)")];
  async function stoppable(input: Input) {
    await check.runInContext(Object.assign(context, { input }), { timeout: HANG_MS });
  }
  return fc.assert(fc.asyncProperty(inputs, stoppable), { seed: SEED, numRuns: runs * SCALE, timeout: HANG_MS });
}

/** Undefined if `read` throws the kind of error that reaches a user as a refusal. Any other is a crash. */
export async function unlessRefused<Read>(refusal: new (...given) => Error, read: () => Read) {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof refusal)) throw error;
    return undefined;
  }
}
