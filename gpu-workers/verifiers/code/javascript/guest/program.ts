// The guest that runs the program. It is the program's to spoil: nothing that it says is taken on trust.
import type { Channel, HostRequest, ProgramStart } from "../protocol.ts";
import { Bridge } from "./bridge.ts";
import { compile, parse, stop } from "./host.ts";
import { classOf, describeThrown } from "./inspect.ts";
import { installNode } from "./node.ts";
import { setInput, stderr } from "./streams.ts";
import { fireNext, nextDue, startClock } from "./timers.ts";
import { kindOf } from "./values.ts";

const uncaught = (error: unknown): never => stop({ status: "error", message: describeThrown(error) });
const node = installNode({
  seed: 1,
  uncaught,
  consoleAssertFailed: (message) => stderr.write(`${message}\n`),
  exit() {},
});
const builtIns = new Map(Object.getOwnPropertyNames(globalThis).map((name) => [name, Reflect.get(globalThis, name)]));
let readVariable: (name: string) => unknown = (name) => Reflect.get(globalThis, name);
let isMain = false;
let isLoaded = false;

/** A variable of the program, or else an export. It throws where there is neither. */
function lookUp(name: string): unknown {
  const exported = Object(node.module.exports);
  try {
    const value = readVariable(name);
    if (!builtIns.has(name) || builtIns.get(name) !== value) return value;
  } catch {
    // It may still be exported under that name.
  }
  const owner = [exported, Object(exported.default)].find((each) => Object.hasOwn(each, name));
  if (!owner) throw new ReferenceError(`${name} is not defined`);
  return owner[name];
}

function mainExport(): unknown {
  const exported = Object(node.module.exports);
  return [exported, exported.default].find((each) => typeof each === "function");
}

let entryPoint: string | undefined;

function read(name: string): unknown {
  try {
    return lookUp(name);
  } catch (error) {
    if (name === entryPoint && mainExport()) return mainExport();
    throw error;
  }
}

function has(name: string): boolean {
  try {
    read(name);
    return true;
  } catch {
    return false;
  }
}

function hasBehaviour(value: object): boolean {
  return (
    Object.values(Object.getOwnPropertyDescriptors(value)).some((own) => own.get || typeof own.value === "function") ||
    Symbol.iterator in value
  );
}

const OPERATIONS: Record<string, (...args: never[]) => unknown> = {
  read,
  mainExport,
  get: (target: object, key: string) => Reflect.get(target, key),
  set: (target: object, key: string, value: unknown) => Reflect.set(target, key, value),
  has: Reflect.has,
  delete: Reflect.deleteProperty,
  keys: Reflect.ownKeys,
  isEnumerable: (target: object, key: string) => Object.getOwnPropertyDescriptor(target, key)?.enumerable,
  isInstance: (type: typeof Object, value: unknown) => type.prototype !== undefined && value instanceof type,
  call: (callee: () => unknown, self: unknown, ...args: unknown[]) => Reflect.apply(callee, self, args),
  construct: (type: typeof Object, ...args: unknown[]) => Reflect.construct(type, args),
};

const bridge: Bridge = new Bridge({
  parity: 1,
  describe(value) {
    const kind = typeof value === "function" ? undefined : kindOf(value);
    const isData = kind === "Object" || kind === "Bare" ? !hasBehaviour(value) : kind !== undefined;
    return isData ? undefined : ["Handle", typeof value === "function", classOf(value)];
  },
  adopt(kind, seed) {
    if (kind === "Instance") {
      const methods = {};
      for (let at = 0; at < seed.length; at += 2) {
        Object.defineProperty(methods, seed[at] as string, { value: seed[at + 1], writable: true });
      }
      return Object.create(methods);
    }
    function callback(this: unknown, ...args: unknown[]): unknown {
      if (new.target) return bridge.request("construct", callback, ...args);
      return bridge.request("call", callback, this === globalThis ? undefined : this, ...args);
    }
    return Object.defineProperties(callback, { name: { value: seed[0] }, length: { value: seed[1] } });
  },
  perform: (operation, args) => OPERATIONS[operation]?.(...(args as never[])),
});

function start({ source, input, ...rest }: ProgramStart): void {
  ({ isMain, entryPoint } = rest);
  if (isMain) node.becomeMain();
  setInput(input);
  startClock();
  const hooks = {
    ...node.hooks,
    expose: (reader: typeof readVariable) => {
      readVariable = reader;
    },
    watch: (result: unknown) => void (result instanceof Promise && result.then(undefined, uncaught)),
  };
  compile(source)(hooks).then(() => {
    isLoaded = true;
  }, uncaught);
}

function finish(): void {
  if (!isLoaded) stop({ status: "exited", message: "It waits for something that never happens." });
  if (isMain && (node.process.exitCode || node.process.listenerCount("exit") > 0)) node.process.exit();
}

const REQUESTS: Record<HostRequest, (text: string) => unknown> = {
  start: (json) => start(parse(json)),
  names: (json) => parse(json).filter(has).join(" "),
  peer: (json) => bridge.serve(json),
  due: nextDue,
  fire: fireNext,
  isOver: () => isLoaded && !isMain,
  finish,
};

export const serve: Channel<HostRequest> = (subject, text) => {
  try {
    return `${REQUESTS[subject](text)}`;
  } catch (error) {
    return uncaught(error);
  }
};
