// A cell means the same whether its file has types, as JSON does, or only text, as CSV does.

import { asText } from "../json.ts";
import type { Item } from "../metrics/cases.ts";
import { structuredIfJson } from "../rows/cells.ts";

export type StepLabels = Pick<Item, "wrongSteps" | "isFirstWrongOnly" | "stepCount">;

const TRUTHS = new Map([
  ...["true", "yes", "1", "1.0"].map((word) => [word, true] as const),
  ...["false", "no", "0", "0.0"].map((word) => [word, false] as const),
]);

export const isAbsent = (value: unknown): boolean =>
  value == null || (typeof value === "string" && value.trim() === "");

/** pandas writes a list of flags in Python's notation. */
export function listIn(value: unknown): unknown {
  const isPythons = typeof value === "string" && /^\s*\[(True|False|None|[\s,[\]])*$/.test(value);
  return structuredIfJson(isPythons ? value.toLowerCase().replaceAll("none", "null") : value);
}

function unfit(value: unknown, wanted: string): Error {
  return new Error(`has ${JSON.stringify(value).slice(0, 60)}, where it needs ${wanted}`);
}

export function truthIn(value: unknown): boolean {
  const truth = TRUTHS.get(asText(value).trim().toLowerCase());
  if (truth === undefined) throw unfit(value, "true or false, or 1 or 0");
  return truth;
}

/** A spreadsheet's 1.200 may be 1200. */
export function trainingStepIn(value: unknown): number {
  if (!/^\s*\d{1,15}(\.0)?\s*$/.test(asText(value))) throw unfit(value, "a whole number, with no separators");
  return Number(value);
}

function numberIn(value: unknown): number {
  const number = typeof value === "string" ? Number(value) : value;
  if (typeof number !== "number" || !Number.isFinite(number)) throw unfit(value, "a number");
  return number;
}

/** ProcessBench's first wrong step, PRMBench's list of wrong steps, or a flag for each step. */
export function stepLabelsIn(given: unknown, stepCount = Infinity): StepLabels {
  const value = listIn(given);
  if (!Array.isArray(value)) {
    const first = numberIn(value);
    if (Number.isInteger(first) && first >= -1 && first < stepCount) {
      return { wrongSteps: first < 0 ? [] : [first], isFirstWrongOnly: true };
    }
    throw unfit(value, "the number of one of its steps from 0, or -1 for none");
  }
  if (value.some((each) => typeof each === "boolean")) {
    if (value.length !== stepCount && stepCount < Infinity) throw unfit(value, `a flag for each of ${stepCount} steps`);
    return { wrongSteps: value.flatMap((each, step) => (truthIn(each) ? [] : step)), stepCount: value.length };
  }
  const numbers = value.map(numberIn);
  const isCounted = numbers.every((each) => Number.isInteger(each) && each >= 1);
  // A flag of 1 for each step would otherwise call the first step wrong.
  if (!isCounted || (numbers.length > 1 && numbers.every((each) => each === 1))) {
    throw unfit(value, "the wrong steps counted from 1, or true or false for each step");
  }
  return { wrongSteps: [...new Set(numbers)].map((each) => each - 1).sort((a, b) => a - b) };
}
