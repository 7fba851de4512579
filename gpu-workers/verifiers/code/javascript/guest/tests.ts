// The guest that runs the tests.
import type { Channel, HostRequest, TestsStart } from "../protocol.ts";
import { AssertionError } from "./assert.ts";
import { bridge } from "./handles.ts";
import { ask, compile, defineGlobals, parse, stop } from "./host.ts";
import * as ledger from "./ledger.ts";
import { installNode } from "./node.ts";
import { fireNext, hasTimers, nextDue, startClock, timerHooks } from "./timers.ts";

let isThrough = false;
let isTouched = false;

function fromProgram(operation: string, name?: string): unknown {
  if (!isTouched) ask("touch");
  isTouched = true;
  return bridge.request(operation, name);
}

/** `require("./solution")`, whatever the file is called. */
function programModule(): unknown {
  const main = fromProgram("mainExport");
  const get = (_: unknown, name: string | symbol): unknown =>
    name === "default" ? main : typeof name === "string" ? fromProgram("read", name) : undefined;
  return typeof main === "function"
    ? new Proxy(main, { get, apply: (_, self, args) => main.apply(self, args) })
    : new Proxy({}, { get });
}

const node = installNode({
  seed: 2,
  uncaught: (error) => ledger.fail(error),
  consoleAssertFailed: (message) => ledger.fail(new AssertionError({ message })),
  exit(code) {
    if (code !== 0) stop({ status: "failed", message: `The tests exited with code ${code}.` });
    ledger.exit();
    ask("exit");
  },
  local: programModule,
});
node.becomeMain();
timerHooks.bind = ledger.bindToTest;

function watch<Result>(result: Result): Result {
  if (!bridge.isForeign(result) && result instanceof Promise) ledger.watch(result);
  return result;
}

function watchFunction(original: () => unknown, isAsync: boolean, asserts: boolean): unknown {
  const watched = isAsync ? new Proxy(original, { apply: (...call) => watch(Reflect.apply(...call)) }) : original;
  if (asserts) ledger.noteAsserting(watched);
  return watched;
}

function start({ source, names, entryPoint, decided }: TestsStart): void {
  startClock();
  ledger.skip(decided);
  for (const name of names) {
    // What the tests have of their own, the program cannot replace.
    if (name in globalThis && name !== entryPoint) continue;
    Object.defineProperty(globalThis, name, {
      get() {
        const value = fromProgram("read", name);
        // Asking again would double the cost of each call. Data is read anew, since the program may change it.
        if (typeof value === "function") defineGlobals({ [name]: value });
        return value;
      },
      set: (value) => defineGlobals({ [name]: value }),
      configurable: true,
    });
  }
  const hooks = { ...node.hooks, begin: ledger.begin, end: ledger.end, fail: ledger.failCurrent, watch, watchFunction };
  compile(source)(hooks).then(
    () => {
      isThrough = true;
    },
    (error) => ledger.fail(error),
  );
}

function finish(): void {
  if (!isThrough) stop({ status: "exited", message: "It waits for a promise that never settles." });
  node.process.emit("exit", node.process.exitCode ?? 0);
  ledger.finish();
  if (node.process.exitCode)
    stop({ status: "failed", message: `The tests exited with code ${node.process.exitCode}.` });
}

const REQUESTS: Partial<Record<HostRequest, (text: string) => unknown>> = {
  start: (json) => start(parse(json)),
  peer: (json) => bridge.serve(json),
  due: nextDue,
  fire: fireNext,
  isOver: () => isThrough && !hasTimers() && !ledger.isWaiting(),
  finish,
};

export const serve: Channel<HostRequest> = (subject, text) => `${REQUESTS[subject]?.(text)}`;
