import { completionContent } from "../conversation/turns.ts";
import type { Case, Item, Mark } from "../metrics/cases.ts";
import { marksOf } from "../metrics/evaluate.ts";
import { countCharacters, writtenIn } from "../recipes/facts.ts";
import type { Row } from "../rows/row.ts";
import type { Completion } from "../schemas/group.ts";
import type { Metrics, TaskOptions } from "../schemas/metrics.ts";
import type { Result } from "../schemas/score.ts";
import type { Told } from "./task-reader.ts";

export interface ScoredCompletion extends Pick<Item, "probe"> {
  /** Null in a bad row. */
  completion: Completion | null;
  told: Told;
  /** The place in its row of what a probe made it from. */
  original?: number;
  /** One for each scorer. */
  results: Result[];
}

export interface ScoredRow {
  row: Row;
  subset: string | null;
  /** The first row of its group. */
  group: number;
  completions: ScoredCompletion[];
}

/** Gathers rows, in their order, into the cases that the metrics are taken over. It keeps none of their text. */
export class Casebook {
  /** For each scorer, the same cases in the same order. */
  readonly cases: Case[][];
  readonly #task: TaskOptions;
  /** Of the groups that another row can join. */
  readonly #places = new Map<string, number>();
  readonly #placeOfRow: number[] = [];
  readonly #marked = new Map<number, { marks: Mark[][]; next: number }>();

  constructor(task: TaskOptions, scorers: number) {
    this.#task = task;
    this.cases = Array.from({ length: scorers }, () => []);
  }

  /** `prompt` is equal for rows that have the same one. */
  add({ row, subset, group, completions }: ScoredRow, prompt: Case["prompt"]): void {
    const { type } = this.#task;
    const key = type === "preference" || type === "steps" ? undefined : `${group} ${subset}`;
    const place = (key === undefined ? undefined : this.#places.get(key)) ?? this.cases[0]?.length ?? 0;
    if (key !== undefined) this.#places.set(key, place);
    this.#placeOfRow.push(place);
    const lengths = completions.map(({ completion }) => lengthOf(completion));
    for (const [scorer, cases] of this.cases.entries()) {
      const before = cases[place]?.items.length ?? 0;
      const items = completions.map(({ told, probe, original, results }, index): Item => {
        const result = results[scorer] as Result;
        const item: Item = {
          row: row.index,
          index,
          score: result.score,
          passed: result.passed,
          label: told.label,
          length: lengths[index] as number,
        };
        // An item has only the fields that its task reads, since there can be millions.
        if (type === "best_of_n") item.answer = told.answer ?? answerIn(result);
        if (type === "rollouts") item.step = told.step;
        if (original !== undefined) [item.probe, item.original] = [probe, before + original];
        if (type !== "steps") return item;
        const { wrongSteps, isFirstWrongOnly, stepCount = result.steps?.length } = told;
        return Object.assign(item, { steps: result.steps, wrongSteps, isFirstWrongOnly, stepCount });
      });
      const open = cases[place];
      if (open) for (const item of items) open.items.push(item);
      else cases.push({ row: row.index, id: row.id, prompt, subset, items });
    }
  }

  /** For each scorer, what each of a row's completions counts towards. Every row is asked for once, in order. */
  marksOf({ row, completions }: ScoredRow, metrics: Metrics[]): Mark[][] {
    const place = this.#placeOfRow[row.index] as number;
    const own = this.#marked.get(place) ?? {
      marks: metrics.map((each, scorer) => marksOf(each, this.cases[scorer]?.[place] as Case)),
      next: 0,
    };
    const start = own.next;
    own.next += completions.length;
    if (own.next === own.marks[0]?.length) this.#marked.delete(place);
    else this.#marked.set(place, own);
    return own.marks.map((marks) => marks.slice(start, own.next));
  }
}

/** The final answer that a verifier found in the text. What `field` reports is a number, and is its score. */
export function answerIn({ details }: Result): string | undefined {
  return typeof details?.answer === "string" ? details.answer : undefined;
}

function lengthOf(completion: Completion | null): number {
  const content = completionContent(completion ?? "");
  try {
    return countCharacters(typeof content === "string" ? content : writtenIn(content).text);
  } catch {
    // No scorer can read it either.
    return 0;
  }
}
