import type { Prepare } from "./verifier.ts";

export const prepare: Prepare<"text"> = () => {
  throw new Error("unwritten");
};
