// Carries values between the two guests. Every object that has crossed has one number on both sides, so it keeps its
// identity, and a copy is brought up to date whenever it crosses again with other content.
import { ask, parse, stringify } from "./host.ts";
import { fill, HOLE, keysOf, kindOf, make, partsOf, seedOf } from "./values.ts";

type Token = string | number | boolean | null | [tag: string, detail?: string | number];
type Birth = [id: number, kind: string, seed: Token[]];
type Content = [parts: Token[], properties: Token[], isFrozen: boolean];
type Message = [roots: Token[], births: Birth[], contents: [id: number, json: string][]];

interface Shared {
  id: number;
  value: object | symbol;
  kind: string;
  /** The content as both sides last knew it. */
  json?: string;
}

/** Where the two guests differ. A `Handle` stays on its side, and an `Instance` is a copy with its methods. */
export interface Side {
  /** The numbers that a side gives out are all even or all odd. */
  parity: 0 | 1;
  /** For an object that does not cross as plain data: its kind, and what `adopt` needs on the other side. */
  describe(value: object): ["Handle" | "Instance", ...unknown[]] | undefined;
  adopt(kind: string, seed: unknown[]): object;
  perform(operation: string, args: unknown[]): unknown;
  /** What is sent in place of an object. */
  screen?(value: object): object;
  accepts?(target: object, key: string | symbol, value: unknown): boolean;
}

const NOT_DATA = new Set(["Handle", "Promise", "Symbol"]);
const KNOWN_SYMBOLS = new Map<unknown, string>(
  Object.getOwnPropertyNames(Symbol).map((name) => [Reflect.get(Symbol, name), name]),
);

export class Bridge {
  readonly #side: Side;
  readonly #byId = new Map<number, Shared>();
  readonly #byValue = new Map<unknown, Shared>();
  readonly #settlers = new Map<unknown, ((value: unknown) => void)[]>();
  /** An async function may change its arguments until its promise settles. */
  readonly #argumentsOf = new Map<unknown, unknown[]>();
  #sent = 0;

  constructor(side: Side) {
    this.#side = side;
  }

  isForeign(value: unknown): boolean {
    const id = this.#byValue.get(value)?.id;
    return id !== undefined && id % 2 !== this.#side.parity;
  }

  isShared(value: unknown): boolean {
    return this.#byValue.has(value);
  }

  request(operation: string, ...args: unknown[]): unknown {
    const [isReturned, result] = this.#decode(ask("peer", this.#encode([operation, ...args])));
    if (isReturned !== true) throw result;
    return result;
  }

  serve(json: string): string {
    const [operation, ...args] = this.#decode(json);
    try {
      const result = operation === "settle" ? this.#settle(args) : this.#side.perform(String(operation), args);
      if (result instanceof Promise) this.#argumentsOf.set(result, args);
      return this.#encode([true, result, ...args]);
    } catch (thrown) {
      return this.#encode([false, thrown, ...args]);
    }
  }

  #settle([promise, isFulfilled, value]: unknown[]): void {
    this.#settlers.get(promise)?.[isFulfilled ? 0 : 1]?.(value);
  }

  #share(id: number, value: object | symbol, kind: string): Shared {
    const shared = { id, value, kind };
    this.#byId.set(id, shared);
    this.#byValue.set(value, shared);
    return shared;
  }

  #describe(value: object | symbol): [string, ...unknown[]] {
    if (typeof value === "symbol") return ["Symbol", value.description];
    if (value instanceof Promise) {
      const tell = (isFulfilled: boolean) => (result: unknown) =>
        this.request("settle", value, isFulfilled, result, ...(this.#argumentsOf.get(value) ?? []));
      value.then(tell(true), tell(false));
      return ["Promise"];
    }
    const kind = kindOf(value) ?? "Object";
    return this.#side.describe(value) ?? [kind, ...seedOf(kind, value)];
  }

  #encode(roots: unknown[]): string {
    const births: Birth[] = [];
    const reached = new Set<Shared>();
    const born: Shared[] = [];
    const tokenOf = (value: unknown): Token => {
      if (typeof value === "number") {
        return Number.isFinite(value) && !Object.is(value, -0) ? value : ["number", value === 0 ? "-0" : `${value}`];
      }
      if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
      if (value === undefined || value === HOLE) return [value === HOLE ? "hole" : "undefined"];
      if (typeof value === "bigint") return ["bigint", `${value}`];
      if (typeof value === "symbol") {
        if (KNOWN_SYMBOLS.has(value)) return ["known", KNOWN_SYMBOLS.get(value)];
        if (Symbol.keyFor(value) !== undefined) return ["registered", Symbol.keyFor(value)];
      }
      const sent = typeof value === "symbol" ? value : (this.#side.screen?.(value as object) ?? (value as object));
      let shared = this.#byValue.get(sent);
      if (!shared) {
        const [kind, ...seed] = this.#describe(sent);
        shared = this.#share(2 * ++this.#sent + this.#side.parity, sent, kind);
        born.push(shared);
        births.push([shared.id, kind, seed.map(tokenOf)]);
      }
      if (!NOT_DATA.has(shared.kind)) reached.add(shared);
      return ["shared", shared.id];
    };
    try {
      const tokens = roots.map(tokenOf);
      const changed: [Shared, string][] = [];
      // The set grows while it is read, so depth needs no recursion.
      for (const shared of reached) {
        const value = shared.value as object;
        const properties = keysOf(value).flatMap((key) => [tokenOf(key), tokenOf(Reflect.get(value, key))]);
        const parts = partsOf(dataKind(shared), value).map(tokenOf);
        const json = stringify([parts, properties, Object.isFrozen(value)] satisfies Content);
        if (json !== shared.json) changed.push([shared, json]);
      }
      for (const [shared, json] of changed) shared.json = json;
      return stringify([tokens, births, changed.map(([{ id }, json]) => [id, json])] satisfies Message);
    } catch (error) {
      // A getter threw, and the other side will never hear of these.
      for (const { value } of born) this.#byValue.delete(value);
      throw error;
    }
  }

  #valueOf = (token: Token): unknown => {
    if (typeof token !== "object" || token === null) return token;
    const [tag, detail] = token;
    if (tag === "shared") return this.#byId.get(Number(detail))?.value;
    if (tag === "number") return Number(detail);
    if (tag === "bigint") return BigInt(String(detail));
    if (tag === "registered") return Symbol.for(String(detail));
    const known = tag === "known" ? Reflect.get(Symbol, String(detail)) : undefined;
    return typeof known === "symbol" ? known : tag === "hole" ? HOLE : undefined;
  };

  #make(kind: string, seed: unknown[]): object | symbol {
    if (kind === "Symbol") return Symbol(seed[0] === undefined ? undefined : String(seed[0]));
    if (kind === "Handle" || kind === "Instance") return this.#side.adopt(kind, seed);
    if (kind !== "Promise") return make(kind, seed);
    let settlers: ((value: unknown) => void)[] = [];
    const promise = new Promise((...both) => {
      settlers = both;
    });
    this.#settlers.set(promise, settlers);
    return promise;
  }

  #decode(json: string): unknown[] {
    const [roots, births, contents]: Message = parse(json);
    for (const [id, kind, seed] of births) {
      if (this.#byId.has(id) || id % 2 !== 1 - this.#side.parity) throw new TypeError("A value was passed wrongly.");
      this.#share(id, this.#make(kind, seed.map(this.#valueOf)), kind);
    }
    for (const [id, content] of contents) {
      const shared = this.#byId.get(id);
      if (!shared || NOT_DATA.has(shared.kind)) throw new TypeError("A value was passed wrongly.");
      const target = shared.value as object;
      const [parts, tokens, isFrozen]: Content = parse(content);
      const properties = new Map<string | symbol, unknown>();
      for (let at = 0; at < tokens.length; at += 2) {
        const [name, value] = [this.#valueOf(tokens[at] as Token), this.#valueOf(tokens[at + 1] as Token)];
        const key = typeof name === "symbol" ? name : String(name);
        if (this.#side.accepts?.(target, key, value) ?? true) properties.set(key, value);
      }
      fill(dataKind(shared), target, parts.map(this.#valueOf), properties);
      if (isFrozen && !ArrayBuffer.isView(target)) Object.freeze(target);
      shared.json = content;
    }
    return roots.map(this.#valueOf);
  }
}

function dataKind({ kind }: Shared): string {
  return kind === "Instance" ? "Object" : kind;
}
