// The globals and modules of Node that both guests have.
import { assert, strict } from "./assert.ts";
import { byteGlobals } from "./bytes.ts";
import { EventEmitter, once } from "./emitter.ts";
import { isDeepEqual } from "./equality.ts";
import { ask, defineGlobals, stop, stringify } from "./host.ts";
import { format, inspect } from "./inspect.ts";
import { fs, readline, stderr, stdin, stdout } from "./streams.ts";
import { elapsedMs, timers } from "./timers.ts";
import { clone } from "./values.ts";

export interface Environment {
  seed: number;
  uncaught(error: unknown): void;
  consoleAssertFailed(message: string): void;
  exit(code: number): void;
  /** What a relative path gives. */
  local?(): unknown;
}

/** Mulberry32. */
function seeded(seed: number): () => number {
  let state = seed;
  return function random() {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

function inLocale(subject: number | string[], locales: unknown, options: unknown): string {
  const reply = ask("locale", stringify([subject, locales ?? null, options ?? null]));
  if (reply === "") throw new RangeError("Incorrect locale information provided");
  return reply;
}

function addLocales(): void {
  Object.assign(String.prototype, {
    localeCompare(other: unknown, locales?: unknown, options?: unknown): number {
      return Number(inLocale([String(this), String(other)], locales, options));
    },
  });
  Object.assign(Number.prototype, {
    toLocaleString(locales?: unknown, options?: unknown): string {
      return Number.isFinite(Number(this)) ? inLocale(Number(this), locales, options) : String(this);
    },
  });
}

function newConsole({ consoleAssertFailed }: Environment): object {
  const printer =
    (output: typeof stdout) =>
    (...values: unknown[]) =>
      void output.write(`${format(...values)}\n`);
  const [log, error] = [printer(stdout), printer(stderr)];
  const silent = ["time", "timeEnd", "timeLog", "group", "groupEnd"].map((name) => [name, () => {}]);
  return {
    ...Object.fromEntries(silent),
    ...{ log, info: log, debug: log, table: log, error, warn: error, trace: error },
    dir: (value: unknown, options?: object) => log(inspect(value, options)),
    assert(holds: unknown, ...values: unknown[]): void {
      if (!holds)
        consoleAssertFailed(values.length > 0 ? `Assertion failed: ${format(...values)}` : "Assertion failed");
    },
  };
}

export function installNode(environment: Environment) {
  const soon = (callback: (...args: unknown[]) => void, ...args: unknown[]): void =>
    void Promise.resolve().then(() => {
      try {
        callback(...args);
      } catch (error) {
        environment.uncaught(error);
      }
    });
  const nanoseconds = (): number => Math.round(elapsedMs() * 1e6);
  function hrtime([seconds = 0, rest = 0]: number[] = []): number[] {
    const passed = nanoseconds() - seconds * 1e9 - rest;
    return [Math.floor(passed / 1e9), passed % 1e9];
  }
  const process = Object.assign(new EventEmitter(), {
    ...{ stdin, stdout, stderr, argv: ["node", "main.js"], env: {}, platform: "linux", nextTick: soon },
    exitCode: undefined as number | undefined,
    hrtime: Object.assign(hrtime, { bigint: () => BigInt(nanoseconds()) }),
    exit(code?: number): never {
      process.exitCode = code ?? process.exitCode;
      process.emit("exit", process.exitCode ?? 0);
      const last = Number(process.exitCode ?? 0);
      environment.exit(last);
      return stop({ status: last === 0 ? "passed" : "error", message: `It exited with code ${last}.` });
    },
  });
  const performance = { now: elapsedMs };
  const sleep = (ms: number, value?: unknown) => new Promise((resolve) => timers.setTimeout(resolve, ms, value));
  const modules: Record<string, unknown> = {
    ...{ assert, fs, readline, process, timers },
    "assert/strict": strict,
    "fs/promises": fs.promises,
    "readline/promises": readline,
    "timers/promises": { setTimeout: sleep },
    buffer: byteGlobals,
    events: Object.assign(EventEmitter, { once }),
    os: { EOL: "\n" },
    perf_hooks: { performance },
    util: { inspect, format, isDeepStrictEqual: (a: unknown, b: unknown) => isDeepEqual(a, b, true) },
  };
  function require(name: string): unknown {
    if (name.startsWith(".") && environment.local) return environment.local();
    const bare = name.replace(/^node:/, "");
    if (Object.hasOwn(modules, bare)) return modules[bare];
    throw Object.assign(new Error(`Cannot find module '${name}'`), { code: "MODULE_NOT_FOUND" });
  }
  const module: { exports: unknown } = { exports: {} };
  defineGlobals({
    ...{ ...timers, ...byteGlobals, assert, process, performance, require, module, exports: module.exports },
    global: globalThis,
    console: newConsole(environment),
    queueMicrotask: soon,
    structuredClone: clone,
  });
  Math.random = seeded(environment.seed);
  addLocales();
  return {
    process,
    module,
    becomeMain: () => void Object.assign(require, { main: module }),
    /** What rewritten `import` and `export` statements use. */
    hooks: {
      exports: module.exports as Record<string, unknown>,
      import: (name: string) =>
        new Proxy(Object(require(name)), {
          get: (whole, key) => (key === "default" ? (whole.default ?? whole) : whole[key]),
        }),
    },
  };
}
