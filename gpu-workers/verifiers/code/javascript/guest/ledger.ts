// Which tests have passed. One that leaves a promise, a timer or a callback behind is decided only at the end.
import type { Ending } from "../protocol.ts";
import { AssertionError } from "./assert.ts";
import { ask, stop, stringify } from "./host.ts";
import { describeThrown } from "./inspect.ts";

interface Test {
  index: number;
  failure?: Ending;
  hasTimers?: boolean;
  /** Whether the program has called any of the asserting callbacks that this test gave it. Unset if it gave none. */
  isCalledBack?: boolean;
  promises: Watched[];
}

interface Watched {
  isHandled: boolean;
  isSettled: boolean;
  rejection?: { error: unknown };
}

const setup: Test = { index: -1, promises: [] };
const waiting: Test[] = [];
const watched = new WeakSet<object>();
const asserting = new WeakSet<object>();
const givers = new WeakMap<object, Test>();
let decided = new Set<number>();
let current: Test | undefined;
/** The test whose code is running, where that is known. After an `await`, it could be any that has begun. */
let running: Test | undefined;

export function skip(indexes: number[]): void {
  decided = new Set(indexes);
}

function endingOf(error: unknown): Ending {
  return { status: error instanceof AssertionError ? "failed" : "error", message: describeThrown(error) };
}

export function fail(error: unknown, test = running): void {
  const suspects = test && test !== setup ? [test] : current ? [current, ...waiting] : [];
  if (suspects.length === 0) stop(endingOf(error));
  for (const suspect of suspects) suspect.failure ??= endingOf(error);
}

export const failCurrent = (error: unknown): void => fail(error, current);

function report({ index, failure }: Test, isLate: boolean): void {
  ask("report", stringify({ index, isLate, ...(failure ?? { status: "passed" }) }));
}

export function begin(index: number): boolean {
  if (decided.has(index)) return false;
  current = { index, promises: [] };
  running = current;
  if (waiting.length > 0) {
    Promise.resolve().then(() => {
      running = undefined;
    });
  }
  ask("begin", `${index}`);
  return true;
}

export function end(): void {
  const test = current as Test;
  current = undefined;
  running = undefined;
  ask("end", `${test.index}`);
  const isOpen = test.hasTimers || test.isCalledBack !== undefined || test.promises.some(({ isHandled }) => !isHandled);
  if (isOpen && !test.failure) waiting.push(test);
  else report(test, false);
}

export function bindToTest(callback: () => void): () => void {
  const test = running ?? current;
  if (test) test.hasTimers = true;
  return () => {
    const isOpen = test !== undefined && (test === current || waiting.includes(test));
    // What a test that has failed leaves behind must not fail the others.
    if (test?.failure && !isOpen) return;
    running = test;
    try {
      callback();
    } catch (error) {
      fail(error);
    }
    running = undefined;
  };
}

export function watch(promise: Promise<unknown>): void {
  if (watched.has(promise)) return;
  watched.add(promise);
  const state: Watched = { isHandled: false, isSettled: false };
  (running ?? current ?? setup).promises.push(state);
  promise.then(
    () => Object.assign(state, { isSettled: true }),
    (error) => Object.assign(state, { isSettled: true, rejection: { error } }),
  );
  // Both `await` and `then` read this, and nothing else shows that a promise is handled.
  Object.defineProperty(promise, "constructor", {
    get() {
      state.isHandled = true;
      return Promise;
    },
  });
}

export function noteAsserting(callback: object): void {
  asserting.add(callback);
}

export function noteGiven(callback: object): void {
  if (!current || !asserting.has(callback)) return;
  current.isCalledBack ??= false;
  if (!givers.has(callback) || givers.get(callback)?.isCalledBack) givers.set(callback, current);
}

export function noteCalled(callback: object): void {
  const giver = givers.get(callback);
  if (giver) giver.isCalledBack = true;
}

const isPending = ({ promises }: Test): boolean =>
  promises.some(({ isHandled, isSettled }) => !isHandled && !isSettled);

export function isWaiting(): boolean {
  return [setup, ...waiting].some((test) => isPending(test) || test.isCalledBack !== undefined);
}

function lateFailureOf(test: Test): Ending | undefined {
  const { rejection } = test.promises.find((each) => each.rejection && !each.isHandled) ?? {};
  if (rejection) return endingOf(rejection.error);
  if (isPending(test)) return { status: "exited", message: "It waits for a promise that never settles." };
  if (test.isCalledBack === false)
    return { status: "failed", message: "The callback with the assertions was never called." };
  return undefined;
}

/** The tests have chosen to end well, perhaps in the middle of one. */
export function exit(): void {
  if (current) end();
  finish();
}

export function finish(): void {
  const failure = lateFailureOf(setup);
  for (const test of waiting) {
    test.failure ??= lateFailureOf(test);
    report(test, true);
  }
  if (failure) stop(failure);
}
