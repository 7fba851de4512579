// How one call is compared with one of the reference's.
import { type Call, type Fields, isFields, Untyped } from "./calls.ts";

/** What an argument's value in the reference asks for. */
export interface Comparison {
  accepts(wanted: unknown, given: unknown): boolean;
  isOptional(wanted: unknown): boolean;
}

export interface Difference {
  kind: "missing_argument" | "unknown_argument" | "wrong_value";
  argument: string;
}

export const EXACT: Comparison = { accepts: isEqual, isOptional: () => false };

/** BFCL's: each argument lists its values, and so does each key of an object among them. */
export function allowedValues(isStrictWithStrings: boolean): Comparison {
  const choicesOf = (wanted: unknown): unknown[] => (Array.isArray(wanted) && wanted.length > 0 ? wanted : [wanted]);
  const comparison: Comparison = {
    isOptional: (wanted) => choicesOf(wanted).includes(""),
    accepts(wanted, given) {
      const choices = choicesOf(wanted);
      // The empty string allows leaving the argument out. It is a value only where strings are.
      const values = choices.filter((choice) => choice !== "");
      const takesStrings = values.length === 0 || values.some((choice) => typeof choice === "string");
      return (takesStrings ? choices : values).some((choice) => fits(choice, given));
    },
  };
  function fits(choice: unknown, given: unknown): boolean {
    if (given instanceof Untyped) return fits(choice, given.text) || fits(choice, given.literal);
    if (Array.isArray(choice)) return isPairwise(choice, given, fits);
    if (isFields(choice)) return isFields(given) && agrees(choice, given, comparison);
    if (choice === given) return true;
    if (isStrictWithStrings || typeof choice !== "string" || typeof given !== "string") return false;
    const standard = standardised(choice);
    return standard !== "" && standard === standardised(given);
  }
  return comparison;
}

/** As BFCL does, except that a number keeps its sign and its decimal point: -1.5 is not 15. */
function standardised(text: string): string {
  return text
    .replace(/((?<=(?:^|[,([=:]) ?)-(?=\.?\d)|(?<!\p{L})\.(?=\d))|[ ,./_*^-]/gu, "$1")
    .replaceAll("'", '"')
    .toLowerCase();
}

function isEqual(wanted: unknown, given: unknown): boolean {
  if (wanted instanceof Untyped) return isEqual(wanted.text, given) || isEqual(wanted.literal, given);
  if (given instanceof Untyped) return wanted === given.text || isEqual(wanted, given.literal);
  if (Array.isArray(wanted)) return isPairwise(wanted, given, isEqual);
  return isFields(wanted) ? isFields(given) && agrees(wanted, given, EXACT) : wanted === given;
}

function isPairwise(wanted: unknown[], given: unknown, test: Comparison["accepts"]): boolean {
  return Array.isArray(given) && given.length === wanted.length && wanted.every((item, at) => test(item, given[at]));
}

function agrees(wanted: Fields, given: Fields, comparison: Comparison): boolean {
  return differences(wanted, given, comparison).next().done === true;
}

export function* differences(wanted: Fields, given: Fields, comparison: Comparison): Generator<Difference> {
  for (const [argument, value] of Object.entries(wanted)) {
    if (!Object.hasOwn(given, argument)) {
      if (!comparison.isOptional(value)) yield { kind: "missing_argument", argument };
    } else if (!comparison.accepts(value, given[argument])) yield { kind: "wrong_value", argument };
  }
  for (const argument of Object.keys(given)) {
    if (!Object.hasOwn(wanted, argument)) yield { kind: "unknown_argument", argument };
  }
}

export function isRightCall(wanted: Call, given: Call, comparison: Comparison): boolean {
  return wanted.name === given.name && agrees(wanted.arguments, given.arguments, comparison);
}

/**
 * A largest one-to-one matching, by augmenting paths: the index of the given call that each wanted one has.
 * Taking the first that fits could use up the only call that a later one allows.
 */
export function matchCalls(wanted: Call[], given: Call[], comparison: Comparison): Map<number, number> {
  const candidates = wanted.map((one) => given.flatMap((call, at) => (isRightCall(one, call, comparison) ? at : [])));
  const holders = new Map<number, number>();
  const place = (index: number, tried: Set<number>): boolean => {
    const own = candidates[index] ?? [];
    const canFree = (at: number): boolean => !tried.has(at) && place(holders.get(at) as number, tried.add(at));
    const taken = own.find((at) => !holders.has(at)) ?? own.find(canFree);
    if (taken !== undefined) holders.set(taken, index);
    return taken !== undefined;
  };
  for (const index of wanted.keys()) place(index, new Set());
  return new Map([...holders].map(([at, index]) => [index, at]));
}
