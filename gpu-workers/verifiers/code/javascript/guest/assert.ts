// Node's `assert`.
import { handleClasses, isDeepEqual, isLooselyEqual } from "./equality.ts";
import { describeThrown, inspect } from "./inspect.ts";

type Comparison = (actual: unknown, expected: unknown, message?: unknown) => void;
type Attempt = { thrown: unknown } | undefined;

export class AssertionError extends Error {
  override name = "AssertionError";
  readonly code = "ERR_ASSERTION";

  constructor({ message }: { message?: string } = {}) {
    super(message);
  }
}

function fail(message: unknown = "Failed"): never {
  throw message instanceof Error ? message : new AssertionError({ message: String(message) });
}

function demand(holds: unknown, message: unknown, explain: () => string): void {
  if (!holds) fail(message ?? explain());
}

const shown = (value: unknown): string =>
  inspect(value, { depth: 4 })
    .replace(/\s*\n\s*/g, " ")
    .slice(0, 120);

function comparisons(isSame: (actual: unknown, expected: unknown) => boolean): [Comparison, Comparison] {
  return [
    (actual, expected, message) =>
      demand(isSame(actual, expected), message, () => `Got ${shown(actual)}, where ${shown(expected)} is expected.`),
    (actual, expected, message) =>
      demand(!isSame(actual, expected), message, () => `Got ${shown(actual)}, where anything else is expected.`),
  ];
}

function matches(thrown: unknown, expected: unknown): boolean {
  if (expected === undefined || typeof expected === "string") return true;
  if (expected instanceof RegExp) return expected.test(String(thrown));
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && thrown instanceof expected) return true;
    const isClass = handleClasses.has(expected) || expected === Error || expected.prototype instanceof Error;
    return !isClass && expected.call({}, thrown) === true;
  }
  if (typeof thrown !== "object" || thrown === null) return false;
  const keys = [...Object.keys(Object(expected)), ...(expected instanceof Error ? ["name", "message"] : [])];
  return keys.every((key) => {
    const [own, wanted] = [Reflect.get(thrown, key), Reflect.get(Object(expected), key)];
    return (wanted instanceof RegExp && typeof own === "string" && wanted.test(own)) || isDeepEqual(own, wanted, true);
  });
}

function expectThrown(attempt: Attempt, expected: unknown, message: unknown): void {
  if (!attempt) fail(message ?? (typeof expected === "string" ? expected : "Missing expected exception."));
  demand(
    matches(attempt.thrown, expected),
    message,
    () => `The wrong thing was thrown. ${describeThrown(attempt.thrown)}`,
  );
}

function expectNone(attempt: Attempt): void {
  if (attempt) fail(`Got unwanted exception. ${describeThrown(attempt.thrown)}`);
}

function attempt(action: () => unknown): Attempt {
  if (typeof action !== "function") throw new TypeError('The "fn" argument must be of type function.');
  try {
    action();
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

async function attemptAsync(action: unknown): Promise<Attempt> {
  const promise = typeof action === "function" ? action() : action;
  if (typeof promise?.then !== "function") throw new TypeError(`Expected a promise, but got ${shown(promise)}.`);
  try {
    await promise;
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

function matcher(isWanted: boolean) {
  return (text: unknown, pattern: RegExp, message?: unknown): void =>
    demand(
      typeof text === "string" && RegExp.prototype.test.call(pattern, text) === isWanted,
      message,
      () => `${shown(text)} must be text that ${isWanted ? "matches" : "does not match"} ${pattern}.`,
    );
}

const truthy = () =>
  function ok(value: unknown, message?: unknown): void {
    demand(value, message, () => `Got ${shown(value)}, where something true is expected.`);
  };
const [equal, notEqual] = comparisons(isLooselyEqual);
const [strictEqual, notStrictEqual] = comparisons(Object.is);
const [deepEqual, notDeepEqual] = comparisons((a, b) => isDeepEqual(a, b, false));
const [deepStrictEqual, notDeepStrictEqual] = comparisons((a, b) => isDeepEqual(a, b, true));
const common = {
  AssertionError,
  ok: truthy(),
  fail,
  strictEqual,
  notStrictEqual,
  deepStrictEqual,
  notDeepStrictEqual,
  match: matcher(true),
  doesNotMatch: matcher(false),
  ifError: (value: unknown) => demand(value == null, undefined, () => `ifError got ${shown(value)}.`),
  throws: (action: () => unknown, expected?: unknown, message?: unknown) =>
    expectThrown(attempt(action), expected, message),
  doesNotThrow: (action: () => unknown) => expectNone(attempt(action)),
  rejects: async (action: unknown, expected?: unknown, message?: unknown) =>
    expectThrown(await attemptAsync(action), expected, message),
  doesNotReject: async (action: unknown) => expectNone(await attemptAsync(action)),
};

export const strict = Object.assign(truthy(), common, {
  equal: strictEqual,
  notEqual: notStrictEqual,
  deepEqual: deepStrictEqual,
  notDeepEqual: notDeepStrictEqual,
});
Object.assign(strict, { strict });
export const assert = Object.assign(truthy(), common, { equal, notEqual, deepEqual, notDeepEqual, strict });
