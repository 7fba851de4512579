import type { Prepare } from "../verifier.ts";

export const prepare: Prepare<"sql"> = () => {
  throw new Error("unwritten");
};
