import { RequestError } from "../errors.ts";
import { COMPLETION_FIELDS, type ColumnMapping } from "../schemas/mapping.ts";
import { type Cells, isCells } from "./table.ts";

/** What other tools call each field. The first is the field's own name. */
export const USUAL_NAMES = {
  prompt: ["prompt", "question", "problem", "instruction", "input", "query", "messages"],
  completion: ["completion", "response", "output", "generation", "prediction", "generated_text", "model_output"],
  completions: ["completions", "responses", "outputs", "generations", "predictions", "candidates"],
  reference: ["reference", "answer", "ground_truth", "gt", "gts", "gold", "gold_answer", "expected_answer", "target"],
  id: ["id", "unique_id", "uid", "task_id", "instance_id", "prompt_id", "idx", "key"],
};

/** A name without the differences that people do not mean: letter case, outer spaces, and what joins its words. */
export function folded(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}

/** Whether a row is written as the API's groups are, and so needs no mapping. */
export function hasOwnNames(row: unknown): row is Cells {
  return isCells(row) && "prompt" in row && ("completion" in row || "completions" in row);
}

export function pathsOf(mapping: ColumnMapping): string[] {
  return Object.values(mapping)
    .flatMap((source) => (typeof source === "string" ? source : Object.values(source ?? {})))
    .filter(Boolean);
}

export function quoted(names: string[]): string {
  const shown = names.slice(0, 60).map((name) => JSON.stringify(name.slice(0, 80)));
  return shown.join(", ") + (names.length > shown.length ? " and more" : "");
}

/** Messages reach users of both the command and the API. */
export function howToMap(field: keyof ColumnMapping): string {
  return `Name its column with --map ${field}=COLUMN, or in the API with the mapping {"columns": {"${field}": "COLUMN"}}.`;
}

/** A file's columns, as a layout sees them. */
export class Columns {
  readonly names: string[];
  readonly #examples = new Map<string, unknown>();
  readonly #spellings = new Map<string, string[]>();
  readonly #given: ColumnMapping;

  constructor(samples: Cells[], given: ColumnMapping) {
    for (const [name, value] of samples.flatMap((sample) => Object.entries(sample))) {
      this.#examples.set(name, this.#examples.get(name) ?? value);
    }
    this.names = [...this.#examples.keys()];
    for (const name of this.names) {
      const alike = this.#spellings.get(folded(name));
      if (alike) alike.push(name);
      else this.#spellings.set(folded(name), [name]);
    }
    this.#given = given;
  }

  /** The file's spelling of a name. */
  find(name: string): string | undefined {
    if (this.#examples.has(name)) return name;
    const alike = this.#spellings.get(folded(name)) ?? [];
    if (alike.length > 1) throw this.refusal(`The columns ${quoted(alike)} have the same name. Rename one.`);
    return alike[0];
  }

  has(...names: string[]): boolean {
    return names.every((name) => this.find(name) !== undefined);
  }

  example(name: string): unknown {
    return this.#examples.get(this.find(name) ?? name);
  }

  /** Those of the names that are here, unless the user has made one of them another field. */
  among(names: string[]): string[] {
    const { prompt, completion, completions, reference } = this.#given;
    const taken = pathsOf({ prompt, completion, completions, reference }).map(folded);
    return names.flatMap((name) => (taken.includes(name) ? [] : (this.find(name) ?? [])));
  }

  /** The columns that can be a field, unless the user has mapped it. The field's own name wins over the others. */
  candidates(field: keyof typeof USUAL_NAMES, names = USUAL_NAMES[field]): string[] {
    const settling = field === "completion" ? COMPLETION_FIELDS : [field];
    if (settling.some((each) => this.#given[each] !== undefined)) return [];
    const found = this.among(names);
    const own = found.filter((name) => settling.some((each) => each === folded(name)));
    return own.length > 0 ? own : found;
  }

  only(field: "prompt" | "completion", names?: string[]): string | undefined {
    const found = this.candidates(field, names);
    if (found.length <= 1) return found[0];
    throw this.refusal(`The ${field} could be any of ${quoted(found)}. ${howToMap(field)}`);
  }

  /** An object of those of the columns that are here. */
  gather(...names: string[]): Record<string, string> | undefined {
    const entries = names.flatMap((name) => (this.has(name) ? [[name, name]] : []));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }

  refusal(problem: string): RequestError {
    return new RequestError("invalid_request", `${problem} The columns are ${quoted(this.names) || "none"}.`);
  }
}
