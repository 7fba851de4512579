// Deep equality by Node's rules. It reads only keys that a value says it has, so a handle learns nothing from it.
import { classOf, extraKeys, isList, ownKeys } from "./inspect.ts";

/** The class of each of the program's objects that the tests hold by a handle. */
export const handleClasses = new WeakMap<object, string>();

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

/** `==` would ask an object what it is worth, and one of the program's could answer anything. */
export function isLooselyEqual(a: unknown, b: unknown): boolean {
  if (handleClasses.has(a as object) || handleClasses.has(b as object)) return a === b;
  // biome-ignore lint/suspicious/noDoubleEquals: this is what `assert.equal` means.
  return a == b || Object.is(a, b);
}

function kindOf(value: object): string {
  return handleClasses.has(value) ? "[object Object]" : Object.prototype.toString.call(value);
}

function haveSameClass(a: object, b: object): boolean {
  if (!handleClasses.has(a) && !handleClasses.has(b)) return Object.getPrototypeOf(a) === Object.getPrototypeOf(b);
  return (handleClasses.get(a) ?? classOf(a)) === (handleClasses.get(b) ?? classOf(b));
}

/** What a built-in object holds apart from its keys. */
function contentOf(value: object): unknown[] {
  if (handleClasses.has(value)) return [];
  if (value instanceof Error) return [value.name, value.message];
  if (value instanceof RegExp) return [value.source, value.flags, value.lastIndex];
  if (value instanceof ArrayBuffer) return [new Uint8Array(value).join()];
  const isBoxed = [Date, Number, String, Boolean, BigInt].some((type) => value instanceof type);
  return isBoxed ? [value.valueOf()] : [];
}

export function isDeepEqual(actual: unknown, expected: unknown, isStrict: boolean): boolean {
  const assumed = new Map<object, Set<object>>();

  function haveSameEntries(a: Map<unknown, unknown> | Set<unknown>, b: typeof a): boolean {
    if (a.size !== b.size) return false;
    const left = new Map(b.entries());
    const unmatched = [...a.entries()].filter(
      ([key, value]) => !(left.has(key) && same(value, left.get(key)) && left.delete(key)),
    );
    return unmatched.every(([key, value]) => {
      for (const [otherKey, other] of left) {
        if (same(key, otherKey) && (a instanceof Set || same(value, other))) return left.delete(otherKey);
      }
      return false;
    });
  }

  function haveSameParts(a: object, b: object): boolean {
    const content = contentOf(b);
    if (!contentOf(a).every((part, at) => Object.is(part, content[at]))) return false;
    if (isList(a) && isList(b)) {
      if (a.length !== b.length) return false;
      for (let at = 0; at < a.length; at++) if (at in a !== at in b || !same(a[at], b[at])) return false;
    }
    if ((a instanceof Map || a instanceof Set) && !haveSameEntries(a, b as typeof a)) return false;
    const [keys = [], others = []] = [a, b].map((each) =>
      (isList(each) ? extraKeys(each) : ownKeys(each)).filter((key) => isStrict || typeof key === "string"),
    );
    const wanted = new Set(others);
    if (keys.length !== others.length || !keys.every((key) => wanted.has(key))) return false;
    return keys.every((key) => same(Reflect.get(a, key), Reflect.get(b, key)));
  }

  function same(a: unknown, b: unknown): boolean {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) return !isStrict && !isObject(a) && !isObject(b) && isLooselyEqual(a, b);
    if (kindOf(a) !== kindOf(b) || (isStrict && !haveSameClass(a, b))) return false;
    const partners = assumed.get(a) ?? new Set();
    if (partners.has(b)) return true;
    assumed.set(a, partners.add(b));
    const isSame = haveSameParts(a, b);
    partners.delete(b);
    return isSame;
  }
  return same(actual, expected);
}
