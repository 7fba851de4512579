import { Ajv, type AnySchema, MissingRefError, type Options, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { messageOf } from "../../../shared/errors.ts";
import { brokenReference, excerpt } from "../verifier.ts";
import { KEYWORDS, linearRegExp } from "./keywords.ts";

type Node = Record<string, unknown>;

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateFormats: false,
  // Otherwise every object has the required property "constructor".
  ownProperties: true,
};

function draft(Validator: typeof Ajv | typeof Ajv2019 | typeof Ajv2020) {
  // This instance is shared, so it only ever reads a user's schema as data.
  return { Validator, inspector: new Validator(OPTIONS) };
}
const DRAFTS = { "draft-07": draft(Ajv), "2019-09": draft(Ajv2019), "2020-12": draft(Ajv2020) };
const DRAFT_URI = /^https?:\/\/json-schema\.org\/(?:(draft-0[67])|draft\/(2019-09|2020-12))\/schema#?$/;

const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];
const APPLICATORS = [
  ...["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains"],
  ...["additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties"],
];
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const ANNOTATIONS = new Set(["$schema", "$id", "$comment", "title", "description", "default", "examples", "format"]);

export interface CompiledSchema {
  /** Stops at the first violation. */
  first: ValidateFunction;
  /** Finds them all, which can take exponential time in a recursive schema. Compiled at its first use. */
  all(): ValidateFunction;
}

/** Each schema gets an Ajv of its own, so that no `$id` is seen by another. */
export function compileSchema(json: string): CompiledSchema {
  const schema: Node | boolean = JSON.parse(json);
  const nodes = nodesOf(schema);
  const { Validator, inspector } = DRAFTS[draftOf(nodes)];
  for (const node of nodes) adapt(node);
  if (!inspector.validateSchema(schema)) {
    const problem = inspector.errorsText(inspector.errors?.slice(0, 1), { dataVar: "schema" });
    throw brokenReference(`The schema is malformed: ${excerpt(problem)}. Correct it.`);
  }

  function compile(allErrors: boolean): ValidateFunction {
    const code = { regExp: linearRegExp, optimize: false };
    const ajv = new Validator({ ...OPTIONS, allErrors, code, meta: false, validateSchema: false, inlineRefs: false });
    // Ajv refuses draft 4's `id`, which later drafts ignore.
    ajv.removeKeyword("id");
    for (const definition of KEYWORDS)
      ajv.removeKeyword(definition.keyword).addKeyword({ ...definition, errors: false });
    try {
      return ajv.compile(schema as AnySchema);
    } catch (error) {
      const remedy = error instanceof MissingRefError ? "Nothing is fetched: put the target in $defs." : "Correct it.";
      throw brokenReference(`The schema cannot be used: ${excerpt(messageOf(error))}. ${remedy}`);
    }
  }
  let all: ValidateFunction | undefined;
  return { first: compile(false), all: () => (all ??= compile(true)) };
}

/** An example of the answer, or a function's definition, is a valid schema too: one that everything fits. */
export function isMistakenForSchema(value: Node): boolean {
  const names = Object.keys(value).filter((name) => !ANNOTATIONS.has(name));
  const isKeyword = (name: string): boolean =>
    Object.values(DRAFTS).some(({ inspector }) => inspector.RULES.keywords[name] === true);
  return names.length > 0 && !names.some((name) => name !== "id" && isKeyword(name));
}

export function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The schema and all its subschemas. */
function nodesOf(schema: unknown): Node[] {
  if (!isNode(schema)) return [];
  const named = SCHEMA_MAPS.flatMap((name) => (isNode(schema[name]) ? Object.values(schema[name]) : []));
  return [schema, ...[...named, ...APPLICATORS.flatMap((name) => schema[name])].flatMap(nodesOf)];
}

function draftOf(nodes: Node[]): keyof typeof DRAFTS {
  const uri = nodes[0]?.$schema;
  if (uri === undefined) {
    const has = (test: (node: Node) => boolean): boolean => nodes.some(test);
    return has(({ items }) => Array.isArray(items)) && !has((node) => "prefixItems" in node) ? "2019-09" : "2020-12";
  }
  const [, older, newer] = (typeof uri === "string" && DRAFT_URI.exec(uri)) || [];
  if (older) return "draft-07";
  if (newer) return newer as keyof typeof DRAFTS;
  throw brokenReference("The schema's $schema is not draft 6, 7, 2019-09 or 2020-12. Convert it to one of them.");
}

function adapt(node: Node): void {
  // The draft is already chosen. `$async` is Ajv's own, and would make every verdict a promise, which reads as a pass.
  delete node.$schema;
  delete node.$async;
  // Integers beyond 2^53, such as the bounds of an int64, arrive as strings.
  const restored = (value: unknown): unknown =>
    typeof value === "string" && /^-?\d{16,300}$/.test(value) ? Number(value) : value;
  const isNumeric = node.type === "integer" || node.type === "number";
  for (const name of isNumeric ? [...BOUNDS, "const"] : BOUNDS) if (name in node) node[name] = restored(node[name]);
  if (isNumeric && Array.isArray(node.enum)) node.enum = node.enum.map(restored);
}
