import { z } from "zod";
import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";
import { brokenReference, readReference, type Task } from "../verifier.ts";
import type { Assertions } from "./language.ts";
import { stubIn } from "./program.ts";

export interface Case {
  input: string;
  /** Any of these is right. */
  outputs: string[];
}

export type Suite = { assertions: Assertions } | { cases: Case[] };
type LanguageName = OptionsOf<"code">["language"];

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
const textSchema = z.union([z.string(), z.number()]).transform(String);
const linesSchema = z.union([textSchema.transform((text) => [text]), z.array(textSchema)]);

export function suiteOf({ reference, prompt }: Task, language: LanguageName): Suite {
  const { tests, entry_point, fn_name, cases, inputs, outputs } = readReference(referenceSchema, reference, FORM);
  if ([tests, cases, inputs].filter((form) => form != null).length !== 1) {
    throw brokenReference(`The reference must be exactly one of ${FORM}.`);
  }
  const entryPoint = entry_point || fn_name || undefined;
  const stub = entryPoint ? stubIn(prompt, entryPoint, language) : "";
  if (tests != null) return { assertions: { tests, entryPoint, stub } };

  if (inputs && inputs.length !== outputs?.length) {
    throw brokenReference(`The reference has ${inputs.length} inputs and ${outputs?.length ?? "no"} outputs.`);
  }
  const pairs = cases ?? inputs?.map((input, index) => ({ input, output: outputs?.[index] })) ?? [];
  if (fn_name) {
    return { assertions: { tests: pairs.map((pair) => callTest(fn_name, pair, language)), entryPoint: fn_name, stub } };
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

/** APPS gives arguments as a list, and wraps some results in one. LiveCodeBench gives each as a line of JSON. */
function callTest(
  name: string,
  { input, output }: { input: unknown; output: unknown },
  language: LanguageName,
): string {
  const isText = typeof input === "string" && typeof output === "string";
  if (!isText && !Array.isArray(input)) throw brokenReference('With "fn_name", each input is a list of arguments.');
  const args = isText ? `[${input.trim().split("\n")}]` : JSON.stringify(input);
  const wrapped = Array.isArray(output) && output.length === 1 ? output : [];
  const accepted = isText ? `[${output}]` : JSON.stringify([output, ...wrapped]);
  // JSON's own strings are literals in both languages, so no text of a case becomes code.
  const [given, wanted] = [args, accepted].map((json) => {
    readReference(z.json(), json, "JSON in each of its cases");
    return JSON.stringify(json);
  });
  if (language === "python") {
    return `assert json.loads(json.dumps(${name}(*json.loads(${given})))) in json.loads(${wanted})`;
  }
  const result = `JSON.parse(JSON.stringify(await ${name}(...JSON.parse(${given}))) ?? "null")`;
  return `assert(((result) => JSON.parse(${wanted}).some((each) => require("util").isDeepStrictEqual(result, each)))(${result}))`;
}
