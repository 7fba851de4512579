import type { Prepare } from "../verifier.ts";

export const prepare: Prepare<"instructions"> = () => {
  throw new Error("unwritten");
};
