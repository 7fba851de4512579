import type { Prepare } from "../verifier.ts";
import type { PooledType } from "./protocol.ts";

/** Each is loaded at its first use, outside any deadline. */
export const VERIFIERS: { [Type in PooledType]: () => Promise<{ prepare: Prepare<Type> }> } = {
  math: () => import("../math/math.ts"),
  code: () => import("../code/code.ts"),
  sql: () => import("../sql/sql.ts"),
  tool_calls: () => import("../tool-calls/tool-calls.ts"),
  text: () => import("../text/text.ts"),
  json_schema: () => import("../json-schema/json-schema.ts"),
  instructions: () => import("../instructions/instructions.ts"),
};
