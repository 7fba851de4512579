import { z } from "zod";
import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";
import { brokenReference, readReference, type Task } from "../verifier.ts";
import { callTests, unmarked, withNumbersKept } from "./calls.ts";
import type { Assertions } from "./language.ts";
import { stubIn } from "./program.ts";

export interface Case {
  input: string;
  /** Any of these is right. */
  outputs: string[];
}

export type Suite = { assertions: Assertions } | { cases: Case[] };

export const MAX_TESTS = 10_000;
const FORM = "{tests, entry_point?}, {cases: [{input, output}]} or {inputs, outputs}";

const nameSchema = z
  .string()
  .regex(/^((Solution\(\)\.)?[\p{L}_$][\p{L}\p{N}_$]*)?$/u, "expected the name of a function")
  .transform((name) => name.replace("Solution().", ""));
// Datasets carry columns of their own here, so unknown ones are ignored.
const referenceSchema = z.object({
  tests: z.union([z.string(), z.array(z.string())]).nullish(),
  entry_point: nameSchema.nullish(),
  fn_name: nameSchema.nullish(),
  cases: z.array(z.object({ input: z.json(), output: z.json() })).nullish(),
  inputs: z.array(z.json()).nullish(),
  outputs: z.array(z.json()).nullish(),
});
const textSchema = z.union([z.string(), z.number()]).transform((text) => unmarked(`${text}`));
const linesSchema = z.union([textSchema.transform((text) => [text]), z.array(textSchema)]);

export function suiteOf({ reference, prompt }: Task, options: OptionsOf<"code">): Suite {
  const { tests, entry_point, fn_name, cases, inputs, outputs } = readReference(
    referenceSchema,
    withNumbersKept(reference),
    FORM,
  );
  if ([tests, cases, inputs].filter((form) => form != null).length !== 1) {
    throw brokenReference(`The reference must be exactly one of ${FORM}.`);
  }
  const entryPoint = entry_point || fn_name || undefined;
  const stub = entryPoint ? stubIn(prompt, entryPoint, options.language) : "";
  if (tests != null) return { assertions: { tests, entryPoint, stub } };

  if (inputs && inputs.length !== outputs?.length) {
    throw brokenReference(`The reference has ${inputs.length} inputs and ${outputs?.length ?? "no"} outputs.`);
  }
  const pairs = cases ?? inputs?.map((input, index) => ({ input, output: outputs?.[index] })) ?? [];
  if (fn_name) {
    return { assertions: { tests: callTests(fn_name, pairs, options), entryPoint: fn_name, stub } };
  }
  return {
    cases: pairs.map((pair, index) => {
      const [input, output] = [pair.input, pair.output].map((value) => linesSchema.safeParse(value).data);
      if (!input || !output || output.length === 0) {
        throw brokenReference(`Case ${index + 1} must have text as its input and output, unless "fn_name" is given.`);
      }
      // In APPS's own layout a list is the lines of one output.
      return { input: input.join("\n"), outputs: cases ? output : [output.join("\n")] };
    }),
  };
}
