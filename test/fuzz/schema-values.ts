import { AWKWARD_NUMBERS, AWKWARD_TEXTS, AWKWARD_VALUES } from "./inputs.ts";

export type Schema = ReturnType<typeof JSON.parse>;
/** Values that mean something to the platform, by the name of the field that takes them. */
export type Known = Record<string, unknown[]>;

const MAX_DEPTH = 6;
const KEYS = ["a", "b", "rank", "ok", "__proto__", "constructor", ""];

/** Makes values from JSON Schemas. Most of their parts are valid, so that a request gets past validation. */
export class SchemaValues {
  readonly #named: Record<string, Schema>;
  readonly #random: () => number;
  readonly #known: Known;

  constructor(named: Record<string, Schema>, random: () => number, known: Known) {
    this.#named = named;
    this.#random = random;
    this.#known = known;
  }

  chance(probability: number): boolean {
    return this.#random() < probability;
  }

  pick<Item>(items: Item[]): Item {
    return items[Math.floor(this.#random() * items.length)];
  }

  /** `name` is that of the field or parameter. */
  of(schema: Schema, name: string, depth = 0): unknown {
    if (depth > MAX_DEPTH || this.chance(0.02)) return this.pick(AWKWARD_VALUES);
    if (schema.$ref?.endsWith("/Part")) return this.of(this.#named.ScoreRequest.properties.scorer, "scorer", depth);
    if (schema.$ref) return this.of(this.#named[schema.$ref.split("/").at(-1)], name, depth);
    if (schema.allOf) return this.of(schema.allOf[0], name, depth);
    if (schema.enum) return this.pick(schema.enum);
    const known = Object.hasOwn(this.#known, name) ? this.#known[name] : undefined;
    if (known && this.chance(schema.anyOf ? 0.4 : 0.85)) return this.pick(known);
    if (schema.anyOf) return this.of(this.pick(schema.anyOf.filter(({ type }) => type !== "null")), name, depth);
    const [type] = [schema.type].flat();
    if (type === "boolean") return this.chance(0.5);
    if (type === "integer" || type === "number") return this.#number(schema);
    if (type === "string") return this.#text(schema);
    if (type === "object") return this.#object(schema, depth + 1);
    if (type !== "array") return this.pick(AWKWARD_VALUES);
    const length = this.chance(0.1) ? 0 : Math.max(schema.minItems ?? 0, this.pick([1, 1, 2, 3]));
    return Array.from({ length }, () => this.of(schema.items ?? {}, `${name}[]`, depth + 1));
  }

  #number({ minimum = -Infinity, maximum = Infinity }: Schema): number {
    const bounds = [minimum, maximum].filter(Number.isFinite);
    const allowed = AWKWARD_NUMBERS.filter((number) => number >= minimum && number <= maximum);
    return this.pick(this.chance(0.1) ? AWKWARD_NUMBERS : [...bounds, ...allowed]);
  }

  #text({ maxLength = 5000, format }: Schema): string {
    if (format?.startsWith("date")) {
      const day = this.pick(["2026-01-01", "9999-12-31", "0000-01-01", "2026-02-30"]);
      return format === "date" ? day : `${day}T${this.pick(["00:00:00Z", "23:59:59.999999-23:59"])}`;
    }
    if (this.chance(0.1)) return this.pick(["a", "😀", "\0"]).repeat(maxLength).slice(0, maxLength);
    return this.pick(["a", "51", "rank", ""]) + this.pick(AWKWARD_TEXTS);
  }

  #object({ properties, required = [], additionalProperties }: Schema, depth: number): object {
    if (!properties) {
      const keys = KEYS.filter((_, index) => this.chance(index < 2 ? 0.7 : 0.1));
      return Object.fromEntries(keys.map((key) => [key, this.of(additionalProperties ?? {}, key, depth)]));
    }
    const names = Object.keys(properties);
    const share = Math.min(0.4, 2 / names.length);
    const chosen = names.filter((name) => this.chance(required.includes(name) ? 0.99 : share));
    return Object.fromEntries(chosen.map((name) => [name, this.of(properties[name], name, depth)]));
  }
}
