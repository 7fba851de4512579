import { z } from "zod";
import { RequestError } from "../../shared/errors.ts";
import { parseJson } from "../../shared/json.ts";
import { type Scorer, scorerSchema } from "../../shared/schemas/scorer.ts";
import { validate } from "../../shared/schemas/validate.ts";

const PARAM_PREFIX = "params.";

export function isOn(option: string | undefined): boolean | undefined {
  return option === undefined ? undefined : option === "true" || option === "1";
}

/** The options of a query, and apart from them the values of `params=JSON` and of each `params.NAME=VALUE`. */
export function readQuery<Schema extends z.ZodType>(
  schema: Schema,
  inUrl: Record<string, string>,
): z.output<Schema> & { values: Record<string, unknown> } {
  const entries = Object.entries(inUrl);
  const options = validate(schema, Object.fromEntries(entries.filter(([name]) => !name.startsWith(PARAM_PREFIX))));
  const whole = { params: inUrl.params === undefined ? {} : parseQueryJson(inUrl.params, "params") };
  const { params } = validate(z.object({ params: z.record(z.string(), z.unknown()) }), whole);
  const single = entries
    .filter(([name]) => name.startsWith(PARAM_PREFIX))
    .map(([name, text]) => [name.slice(PARAM_PREFIX.length), jsonOrText(text)]);
  return Object.assign({ values: { ...params, ...Object.fromEntries(single) } }, options);
}

export function scorerIn(text: string): Scorer {
  const scorer = text.trimStart().startsWith("{") ? parseQueryJson(text, "scorer") : text;
  return validate(z.object({ scorer: scorerSchema }), { scorer }).scorer;
}

function parseQueryJson(text: string, param: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof RequestError) || error.code !== "invalid_json") throw error;
    const message = `${param}: ${error.message}. URL-encode it, commas too, since OpenRLHF splits its URL at them.`;
    throw new RequestError("invalid_request", message, param);
  }
}

function jsonOrText(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}
