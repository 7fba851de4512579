// The kinds of plain data, each as a list of parts from which a copy can be made and kept up to date.
import { extraKeys, isList, ownKeys } from "./inspect.ts";

export const HOLE = Symbol("hole");

interface Kind {
  /** What is fixed when the object is made: primitives only. */
  seed?(value: never): unknown[];
  make(...seed: never[]): object;
  parts?(value: never): unknown[];
  fill?(value: never, parts: unknown[]): void;
}

type TypedArray = new (length: number) => Uint8Array;
const TYPED_ARRAYS = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array];
const WIDE_ARRAYS = [Float32Array, Float64Array, BigInt64Array, BigUint64Array];
const ERRORS = [TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError, Error];

const kinds: Record<string, Kind> = {
  Object: { make: () => ({}) },
  Bare: { make: () => Object.create(null) },
  Array: {
    make: () => [],
    parts(list: unknown[]) {
      const parts = [];
      for (let at = 0; at < list.length; at++) parts[at] = at in list ? list[at] : HOLE;
      return parts;
    },
    fill(list: unknown[], parts) {
      list.length = 0;
      for (let at = 0; at < parts.length; at++) if (parts[at] !== HOLE) list[at] = parts[at];
      list.length = parts.length;
    },
  },
  Map: {
    make: () => new Map(),
    parts: (map: Map<unknown, unknown>) => [...map].flat(),
    fill(map: Map<unknown, unknown>, parts) {
      map.clear();
      for (let at = 0; at < parts.length; at += 2) map.set(parts[at], parts[at + 1]);
    },
  },
  Set: {
    make: () => new Set(),
    parts: (set: Set<unknown>) => [...set],
    fill(set: Set<unknown>, parts) {
      set.clear();
      for (const part of parts) set.add(part);
    },
  },
  Date: {
    make: () => new Date(0),
    parts: (date: Date) => [date.getTime()],
    fill: (date: Date, [ms]) => date.setTime(Number(ms)),
  },
  RegExp: { seed: ({ source, flags }: RegExp) => [source, flags], make: (source, flags) => new RegExp(source, flags) },
  ArrayBuffer: {
    seed: (buffer: ArrayBuffer) => [buffer.byteLength],
    make: (length) => new ArrayBuffer(length),
    parts: (buffer: ArrayBuffer) => [...new Uint8Array(buffer)],
    fill: (buffer: ArrayBuffer, parts) => new Uint8Array(buffer).set(parts as number[]),
  },
  Error: {
    seed: (error: Error) => [ERRORS.findIndex((type) => error instanceof type)],
    make: (at: number) => new (ERRORS[Number(at)] ?? Error)(),
    parts: (error: Error) => [String(error.name), String(error.message), error.cause],
    fill(error: Error, [name, message, cause]) {
      for (const [key, value] of Object.entries({ name: String(name), message: String(message), cause })) {
        if (Reflect.get(error, key) !== value)
          Object.defineProperty(error, key, { value, writable: true, configurable: true });
      }
    },
  },
};
const byPrototype = new Map<unknown, string>([[null, "Bare"]]);
for (const type of [Object, Array, Map, Set, Date, RegExp, ArrayBuffer]) byPrototype.set(type.prototype, type.name);
for (const type of [...TYPED_ARRAYS, ...WIDE_ARRAYS] as TypedArray[]) {
  byPrototype.set(type.prototype, type.name);
  kinds[type.name] = {
    seed: (list: Uint8Array) => [list.length],
    make: (length) => new type(Number(length)),
    parts: (list: Uint8Array) => [...list],
    fill: (list: Uint8Array, parts) => list.set(parts as number[]),
  };
}

/** The kind of an object that is plain data. An instance of any other class has none. */
export function kindOf(value: object): string | undefined {
  if (value instanceof Error) return "Error";
  if (value instanceof Uint8Array) return "Uint8Array";
  return byPrototype.get(Object.getPrototypeOf(value));
}

function kindNamed(name: string): Kind {
  if (!Object.hasOwn(kinds, name)) throw new TypeError("A value of an unknown kind was passed.");
  return kinds[name] as Kind;
}

export const seedOf = (kind: string, value: object): unknown[] => kindNamed(kind).seed?.(value as never) ?? [];
export const partsOf = (kind: string, value: object): unknown[] => kindNamed(kind).parts?.(value as never) ?? [];
export const make = (kind: string, seed: unknown[]): object => kindNamed(kind).make(...(seed as never[]));
export const keysOf = (value: object): (string | symbol)[] => (isList(value) ? extraKeys(value) : ownKeys(value));

export function fill(kind: string, value: object, parts: unknown[], properties: Map<string | symbol, unknown>): void {
  kindNamed(kind).fill?.(value as never, parts);
  const old = new Set(keysOf(value));
  for (const key of old) if (!properties.has(key)) Reflect.deleteProperty(value, key);
  for (const [key, own] of properties) {
    if (old.has(key) && Object.is(Reflect.get(value, key), own)) continue;
    Object.defineProperty(value, key, { value: own, writable: true, enumerable: true, configurable: true });
  }
}

/** `structuredClone`. */
export function clone(root: unknown): unknown {
  const copies = new Map<unknown, object>();
  function copyOf(value: unknown): unknown {
    if (typeof value === "function")
      throw Object.assign(new Error("A function could not be cloned."), { name: "DataCloneError" });
    if (typeof value !== "object" || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    const kind = kindOf(value) ?? "Object";
    const copy = make(kind, seedOf(kind, value));
    copies.set(value, copy);
    const properties = new Map(keysOf(value).map((key) => [key, copyOf(Reflect.get(value, key))]));
    fill(kind, copy, partsOf(kind, value).map(copyOf), properties);
    return copy;
  }
  return copyOf(root);
}
