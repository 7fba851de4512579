// Cases that call a function become assertion tests.
import { z } from "zod";
import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";
import { brokenReference, readReference } from "../verifier.ts";

const MARK = "\uFDD0";
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/gs;

/** Python tells 2.0 from 2, and keeps every digit. So in a JSON string such numbers are carried as marked text. */
export function withNumbersKept(reference: unknown): unknown {
  if (typeof reference !== "string") return reference;
  let isInString = false;
  return reference.replace(TOKEN, (token) => {
    if (token === '"') isInString = !isInString;
    const isLost = !isInString && Number.isFinite(Number(token)) && `${Number(token)}` !== token;
    return isLost || (!isInString && /^-?\d{16,}$/.test(token)) ? `"${MARK}${token}"` : token;
  });
}

export const unmarked = (text: string): string => (text.startsWith(MARK) ? text.slice(1) : text);
const jsonOf = (value: unknown): string => JSON.stringify(value).replace(/"\uFDD0([\d.eE+-]+)"/g, "$1");

const FORMS = {
  python: {
    setup: (tolerance: number) => `import json
def is_near(own, wanted):
    if isinstance(wanted, list):
        return isinstance(own, list) and len(own) == len(wanted) and all(map(is_near, own, wanted))
    is_decimal = type(wanted) is float and type(own) in (int, float)
    return own == wanted or (is_decimal and abs(own - wanted) <= ${tolerance} * max(1, abs(wanted)))
def is_among(result, accepted):
    return any(is_near(json.loads(json.dumps(result)), each) for each in json.loads(accepted))`,
    test: (name: string, given: string, wanted: string) => `assert is_among(${name}(*json.loads(${given})), ${wanted})`,
  },
  javascript: {
    setup: (tolerance: number) => `function isNear(own, wanted) {
  if (Array.isArray(wanted)) return Array.isArray(own) && own.length === wanted.length && wanted.every((each, at) => isNear(own[at], each));
  if (typeof wanted !== "number" || Number.isInteger(wanted)) return require("util").isDeepStrictEqual(own, wanted);
  return typeof own === "number" && Math.abs(own - wanted) <= ${tolerance} * Math.max(1, Math.abs(wanted));
}
function isAmong(result, accepted) {
  return JSON.parse(accepted).some((each) => isNear(JSON.parse(JSON.stringify(result) ?? "null"), each));
}`,
    test: (name: string, given: string, wanted: string) =>
      `assert(isAmong(await ${name}(...JSON.parse(${given})), ${wanted}))`,
  },
};

/** APPS gives arguments as a list, and wraps some results in one. LiveCodeBench gives each as a line of JSON. */
export function callTests(
  name: string,
  pairs: { input: unknown; output: unknown }[],
  { language, tolerance }: OptionsOf<"code">,
): string[] {
  const { setup, test } = FORMS[language];
  const tests = pairs.map(({ input, output }) => {
    const isText = typeof input === "string" && typeof output === "string";
    if (!isText && !Array.isArray(input)) throw brokenReference('With "fn_name", each input is a list of arguments.');
    const wrapped = Array.isArray(output) && output.length === 1 ? output : [];
    const texts = isText ? [`[${input.trim().split("\n")}]`, `[${output}]`] : [input, [output, ...wrapped]].map(jsonOf);
    for (const json of texts) readReference(z.json(), json, "JSON in each of its cases");
    // JSON's own strings are literals in both languages, so no text of a case becomes code.
    const [given = "", wanted = ""] = texts.map((json) => JSON.stringify(json));
    return test(name, given, wanted);
  });
  return [setup(tolerance), ...tests];
}
