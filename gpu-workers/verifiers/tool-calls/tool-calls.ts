import type { Prepare } from "../verifier.ts";

export const prepare: Prepare<"tool_calls"> = () => {
  throw new Error("unwritten");
};
