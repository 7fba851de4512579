import type { ErrorObject, ValidateFunction } from "ajv";
import { z } from "zod";
import { formatCount, MIB } from "../../../shared/limits.ts";
import { RecentValues } from "../../recent-values.ts";
import { brokenReference, excerpt, type Prepare, readReference, type Verdict } from "../verifier.ts";
import { type CompiledSchema, compileSchema, isMistakenForSchema, isNode } from "./compile.ts";
import { type Found, findJson } from "./find-json.ts";

const MAX_SCHEMA_CHARACTERS = 1_000_000;
const MAX_VIOLATIONS = 20;
/** Of a longer or deeper answer only the first violation is sought. */
const MAX_LISTED_CHARACTERS = 20_000;
const MAX_LISTED_DEPTH = 6;
const ONE_OF_EACH_TYPE = [null, true, 0, "", [], {}];

const referenceSchema = z.custom<Record<string, unknown> | boolean>(
  (value) => isNode(value) || typeof value === "boolean",
  { error: "it is neither an object nor a boolean" },
);
const compiled = new RecentValues<CompiledSchema>({ count: 256, size: 4 * MIB });

export const prepare: Prepare<"json_schema"> = (options, task, { account }) => {
  const given =
    options.schema ?? readReference(referenceSchema, task.reference, "a JSON Schema, unless the scorer has `schema`");
  const json = JSON.stringify(unwrapped(given));
  if (json.length > MAX_SCHEMA_CHARACTERS)
    throw brokenReference(`The schema is longer than ${formatCount(MAX_SCHEMA_CHARACTERS)} characters. Shorten it.`);
  const schema = compiled.get(account, json, () => {
    const made = compileSchema(json);
    for (const value of ONE_OF_EACH_TYPE) errorsOf(made.first, value);
    return made;
  });
  return { check: ({ text }) => verdictOf(findJson(text, options.strict), schema) };
};

/** OpenAI's response formats hold the schema under `schema`. */
function unwrapped(given: unknown): unknown {
  if (!isNode(given) || !isMistakenForSchema(given)) return given;
  if (isNode(given.schema) || typeof given.schema === "boolean") return unwrapped(given.schema);
  throw brokenReference('The schema has no keyword of JSON Schema, so any answer would fit. Give one such as "type".');
}

function verdictOf(found: Found, schema: CompiledSchema): Verdict {
  const answer = found.json === undefined ? null : excerpt(found.json);
  if ("reason" in found) return { score: 0, passed: false, details: { answer, reason: found.reason } };
  const first = errorsOf(schema.first, found.value);
  if (first.length === 0) return { score: 1, passed: true, details: { answer } };
  const isSmall = found.json.length <= MAX_LISTED_CHARACTERS && isWithinDepth(found.value, MAX_LISTED_DEPTH);
  const violations = (isSmall ? errorsOf(schema.all(), found.value) : first).slice(0, MAX_VIOLATIONS).map(violationOf);
  const reason = `The JSON does not fit the schema: ${violations[0]?.path || "it"} ${violations[0]?.message}.`;
  return { score: 0, passed: false, details: { answer, reason, violations } };
}

function errorsOf(validate: ValidateFunction, value: unknown): ErrorObject[] {
  try {
    return validate(value) ? [] : (validate.errors as ErrorObject[]);
  } catch (error) {
    // An answer's depth is limited, so only the schema can exhaust the stack.
    if (error instanceof RangeError)
      throw brokenReference("The schema refers to itself without end. Correct its $ref.");
    throw error;
  }
}

function isWithinDepth(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((each) => isWithinDepth(each, depth - 1));
}

function violationOf({ instancePath, keyword, message = "is invalid", params }: ErrorObject) {
  const name = params.additionalProperty ?? params.unevaluatedProperty ?? params.propertyName;
  return {
    path: excerpt(instancePath, 200).toWellFormed(),
    keyword,
    message: excerpt(name === undefined ? message : `${message}: ${JSON.stringify(name)}`, 200),
  };
}
