// The tests' end of the bridge. The program may call the functions that it is given, and can reach nothing else.
import { AssertionError } from "./assert.ts";
import { Bridge } from "./bridge.ts";
import { handleClasses } from "./equality.ts";
import { fail, noteCalled, noteGiven } from "./ledger.ts";
import { kindOf } from "./values.ts";

/** Tests ask these of arrays and strings, with the expected value. A stand-in for one could always say yes. */
const PREDICATES = new Set<unknown>(["includes", "every", "some", "startsWith", "endsWith"]);
const constructed = new WeakSet<object>();
const prototypes = new Map<string, object>([["Object", Object.prototype]]);

function prototypeOf(className: string): object {
  const prototype = prototypes.get(className) ?? { constructor: { name: className } };
  prototypes.set(className, prototype);
  return prototype;
}

function newHandle(isFunction: boolean, className: string): object {
  function get(key: string | symbol): unknown {
    if (key === Symbol.hasInstance)
      return (value: unknown) => bridge.isShared(value) && bridge.request("isInstance", handle, value);
    if (key === Symbol.toPrimitive) return toText;
    // These must work on the tests' side, where the arguments are.
    if (isFunction && (key === "call" || key === "apply" || key === "bind")) return Function.prototype[key];
    const value = bridge.request("get", handle, key);
    if (PREDICATES.has(key) && typeof value === "function" && !constructed.has(handle)) {
      throw new TypeError(`The tests call ${String(key)}() on an object that is not an array or a string.`);
    }
    return value;
  }
  // As a number, it could be greater than one bound and then less than the other.
  function toText(hint: string): string {
    if (hint !== "string") throw new TypeError("An object of the program is used where a plain value is expected.");
    return String(bridge.request("call", bridge.request("get", handle, "toString"), handle));
  }
  // A bound function can be constructed, and has no `prototype` that a proxy would have to report.
  const handle: object = new Proxy(isFunction ? Object.bind(null) : {}, {
    get: (_, key) => get(key),
    set: (_, key, value) => bridge.request("set", handle, key, value) === true,
    has: (_, key) => bridge.request("has", handle, key) === true,
    deleteProperty: (_, key) => bridge.request("delete", handle, key) === true,
    ownKeys: () => bridge.request("keys", handle) as string[],
    getOwnPropertyDescriptor(_, key) {
      const enumerable = bridge.request("isEnumerable", handle, key);
      if (enumerable === undefined) return undefined;
      return {
        value: bridge.request("get", handle, key),
        enumerable: enumerable === true,
        configurable: true,
        writable: true,
      };
    },
    getPrototypeOf: () => (isFunction ? Function.prototype : prototypeOf(className)),
    apply: (_, self, args) =>
      bridge.request("call", handle, bridge.isForeign(self) || isOwnData(self) ? self : undefined, ...args),
    construct(_, args) {
      const instance = Object(bridge.request("construct", handle, ...args));
      constructed.add(instance);
      return instance;
    },
  });
  handleClasses.set(handle, className);
  return handle;
}

/** `this` is passed where the tests choose it, as in `f.call(x)`. A table of cases with `row.f()` must keep its row. */
function isOwnData(self: unknown): boolean {
  return (
    self !== globalThis &&
    !(Object(self) === self && Object.values(Object(self)).some((each) => handleClasses.has(each as object)))
  );
}

function methodsOf(instance: object): unknown[] {
  const methods = new Map<string | symbol, unknown>();
  for (
    let owner = Object.getPrototypeOf(instance);
    owner && owner !== Object.prototype;
    owner = Object.getPrototypeOf(owner)
  ) {
    for (const key of Reflect.ownKeys(owner)) {
      const method = Object.getOwnPropertyDescriptor(owner, key)?.value;
      if (typeof method === "function" && key !== "constructor" && !methods.has(key)) methods.set(key, method);
    }
  }
  return [...methods].flat();
}

export const bridge: Bridge = new Bridge({
  parity: 0,
  describe(value) {
    if (typeof value === "function") return ["Handle", value.name, value.length];
    return kindOf(value) === undefined ? ["Instance", ...methodsOf(value)] : undefined;
  },
  adopt: (kind, [isFunction, className]) =>
    kind === "Handle" ? newHandle(isFunction === true, String(className)) : {},
  perform(operation, [callee, ...rest]) {
    if (typeof callee !== "function" || bridge.isForeign(callee))
      throw new TypeError("That is not a function of the tests.");
    noteCalled(callee);
    return operation === "construct" ? Reflect.construct(callee, rest) : Reflect.apply(callee, rest[0], rest.slice(1));
  },
  screen(value) {
    if (value === globalThis) return {};
    if (typeof value === "function") noteGiven(value);
    if (!(value instanceof AssertionError)) return value;
    // The program could swallow it, and read the expected value in its message.
    fail(value);
    return new Error("An assertion failed.");
  },
  accepts(target, key, value) {
    const isInherited = key in (Object.getPrototypeOf(target) ?? Object.prototype);
    if (handleClasses.has(value as object)) {
      return typeof value !== "function" || !(isInherited || typeof key === "symbol" || PREDICATES.has(key));
    }
    const isBuiltIn = !["Object", "Bare", "Error", undefined].includes(kindOf(target));
    return !(isBuiltIn && isInherited);
  },
});
