import type { Prepare } from "./verifier.ts";

export const prepare: Prepare<"json_schema"> = () => {
  throw new Error("unwritten");
};
