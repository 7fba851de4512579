// Says what is wrong with each call.
import { excerpt } from "../verifier.ts";
import type { Call } from "./calls.ts";
import { type Comparison, type Difference, differences, isRightCall, matchCalls } from "./compare.ts";

export interface Problem {
  kind: Difference["kind"] | "missing_call" | "extra_call" | "wrong_name" | "wrong_order" | "unreadable_call";
  /** Its index among the completion's calls. */
  call?: number;
  /** Its index among the reference's. */
  expected?: number;
  argument?: string;
  message: string;
}

export const MAX_PROBLEMS = 50;

export function findProblems(wanted: Call[], given: Call[], comparison: Comparison, isOrdered: boolean): Problem[] {
  const matches = matchCalls(wanted, given, comparison);
  const used = new Set(matches.values());
  const missing = new Map([...wanted.entries()].filter(([index]) => !matches.has(index)));
  const extra = new Map([...given.entries()].filter(([index]) => !used.has(index)));
  if (missing.size === 0 && extra.size === 0) return isOrdered ? orderProblems(wanted, given, comparison) : [];

  // What is left over is paired with its nearest, so that a call with one wrong value is reported as that.
  const problems: Problem[] = [];
  for (const isByName of [true, false]) {
    for (const [expected, one] of missing) {
      const [nearest] = [...extra]
        .filter(([, call]) => !isByName || call.name === one.name)
        .map(([at, call]) => ({ at, call, found: [...differences(one.arguments, call.arguments, comparison)] }))
        .sort((a, b) => a.found.length - b.found.length);
      if (!nearest) continue;
      const { at, call, found } = nearest;
      missing.delete(expected);
      extra.delete(at);
      const message = `${shown(call.name)} is called in place of ${shown(one.name)}.`;
      const own = isByName
        ? found.slice(0, MAX_PROBLEMS).map((difference) => explained(difference, one, call))
        : [{ kind: "wrong_name" as const, message }];
      problems.push(...own.map((problem) => ({ ...problem, call: at, expected })));
      if (problems.length >= MAX_PROBLEMS) return problems;
    }
  }
  for (const [expected, { name }] of missing) {
    problems.push({ kind: "missing_call", expected, message: `A call of ${shown(name)} is missing.` });
  }
  for (const [call, { name }] of extra) {
    problems.push({ kind: "extra_call", call, message: `The call of ${shown(name)} is not in the reference.` });
  }
  return problems;
}

function orderProblems(wanted: Call[], given: Call[], comparison: Comparison): Problem[] {
  return given.flatMap((call, at): Problem[] => {
    if (isRightCall(wanted[at] as Call, call, comparison)) return [];
    return [{ kind: "wrong_order", call: at, message: `The call of ${shown(call.name)} is out of order.` }];
  });
}

function explained({ kind, argument }: Difference, wanted: Call, given: Call): Problem {
  const subject = `The argument ${shown(argument)} of ${shown(given.name)}`;
  const fault =
    kind === "wrong_value"
      ? `is ${shown(given.arguments[argument])}, and the reference has ${shown(wanted.arguments[argument])}`
      : { missing_argument: "is missing", unknown_argument: "is not in the reference" }[kind];
  return { kind, argument: excerpt(argument, 100), message: `${subject} ${fault}.` };
}

function shown(value: unknown): string {
  return excerpt(JSON.stringify(value), 100);
}
