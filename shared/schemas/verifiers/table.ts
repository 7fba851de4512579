import { z } from "zod";
import { CODE_DEFAULTS, codeSchema } from "./code.ts";
import { DEFAULT_TIMEOUT_MS } from "./common.ts";
import { FIELD_DEFAULTS, fieldSchema } from "./field.ts";
import { INSTRUCTIONS_DEFAULTS, instructionsSchema } from "./instructions.ts";
import { JSON_SCHEMA_DEFAULTS, jsonSchemaSchema } from "./json-schema.ts";
import { MATH_DEFAULTS, mathSchema } from "./math.ts";
import { SQL_DEFAULTS, sqlSchema } from "./sql.ts";
import { TEXT_DEFAULTS, textSchema } from "./text.ts";
import { TOOL_CALLS_DEFAULTS, toolCallsSchema } from "./tool-calls.ts";

export const VERIFIER_SCHEMAS = [
  mathSchema,
  codeSchema,
  sqlSchema,
  toolCallsSchema,
  textSchema,
  jsonSchemaSchema,
  instructionsSchema,
  fieldSchema,
] as const;

const DEFAULTS = {
  math: MATH_DEFAULTS,
  code: CODE_DEFAULTS,
  sql: SQL_DEFAULTS,
  tool_calls: TOOL_CALLS_DEFAULTS,
  text: TEXT_DEFAULTS,
  json_schema: JSON_SCHEMA_DEFAULTS,
  instructions: INSTRUCTIONS_DEFAULTS,
  field: FIELD_DEFAULTS,
} satisfies Record<VerifierType, object>;

export const verifierInfoSchema = z
  .object({
    name: z.string().describe("Its type."),
    fingerprint: z.string().describe("Changes when anything that can change a score does."),
    options: z.record(z.string(), z.unknown()).describe("With their defaults filled in."),
    environment: z.string().optional().describe("For Python: its version, and a hash of its installed packages."),
  })
  .meta({ id: "VerifierInfo", description: "The settings that produced a verifier's scores." });

export type VerifierScorer = z.infer<(typeof VERIFIER_SCHEMAS)[number]>;
export type VerifierType = VerifierScorer["type"];
export type VerifierInfo = z.infer<typeof verifierInfoSchema>;

type Filled<Given, Defaults> = Given & { timeout_ms: number } & {
  [Name in keyof Defaults & keyof Given]: NonNullable<Given[Name]>;
};

/** A verifier's options, with their defaults filled in. */
export type OptionsOf<Type extends VerifierType> = Type extends unknown
  ? Filled<Extract<VerifierScorer, { type: Type }>, (typeof DEFAULTS)[Type]>
  : never;

export function withDefaults(scorer: VerifierScorer): OptionsOf<VerifierType> {
  const given = Object.entries(scorer).filter(([, value]) => value != null);
  const options = { timeout_ms: DEFAULT_TIMEOUT_MS, ...DEFAULTS[scorer.type], ...Object.fromEntries(given) };
  return options as OptionsOf<VerifierType>;
}
