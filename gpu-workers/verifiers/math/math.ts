import type { Prepare } from "../verifier.ts";

export const prepare: Prepare<"math"> = () => {
  throw new Error("unwritten");
};
