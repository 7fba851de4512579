import { fieldsOf } from "../conversation/turns.ts";
import { failedResult, ResultError } from "../errors.ts";
import { Evaluator, Failure, isSettled, type Outcome, PENDING, type StepBudget } from "../formula/evaluate.ts";
import type { Term } from "../formula/parse.ts";
import { valueAtKeys } from "../path.ts";
import type { Completion, Group } from "../schemas/group.ts";
import type { Result } from "../schemas/score.ts";
import type { CompiledRecipe } from "./compile.ts";
import { countCharacters, writtenIn } from "./facts.ts";

/** The recipe's tokenizer is asked for counts as a component is for scores, under a name that none can have. */
export const TOKENIZER = "(tokenizer)";

export const UNCOUNTED = 'is not known. Send the completion with a "token_count", or name a "tokenizer" in the recipe';

/** One group on its way through a recipe. It says which completions each component must score next, and does no I/O. */
export class GroupRun {
  readonly group: Group;
  readonly #compiled: CompiledRecipe;
  readonly #params: Record<string, unknown>;
  readonly #evaluator: Evaluator;
  readonly #scored: Map<string, Result>[];
  readonly #facts: (Record<string, number> | undefined)[] = [];
  readonly results: Result[] = [];
  #needs = new Map<string, Set<number>>();

  constructor(compiled: CompiledRecipe, group: Group, params: Record<string, unknown>, budget?: StepBudget) {
    this.group = group;
    this.#compiled = compiled;
    this.#params = params;
    this.#scored = group.completions.map(() => new Map());
    this.#evaluator = new Evaluator(
      group.completions.length,
      compiled.values,
      (term, row) => this.#read(term, row),
      budget,
    );
  }

  /** The completions that each component is needed for. When there are none, `results` is whole. */
  advance(): Map<string, Set<number>> {
    this.#needs = new Map();
    this.#evaluator.forgetPending();
    const found = this.group.completions.map((_, row) => this.#evaluate(row));
    if (this.#needs.size === 0)
      this.results.push(...found.map((result, row) => this.#withParts(result as Result, row)));
    return this.#needs;
  }

  give(component: string, row: number, result: Result): void {
    this.#scored[row]?.set(component, result);
  }

  #evaluate(row: number): Result | typeof PENDING {
    const { formula, passed, steps, channels } = this.#compiled;
    const evaluator = this.#evaluator;
    const score = evaluator.number(formula, row);
    const verdict = passed && evaluator.number(passed, row);
    const listed = steps && this.#numbers(steps, row);
    const inChannels = channels.map((channel) => {
      const mask = channel.mask ? evaluator.number(channel.mask, row) : 1;
      if (mask === 0) return null;
      return typeof mask === "number" ? evaluator.number(channel.formula, row) : mask;
    });
    const outcomes = [score, verdict, listed, ...inChannels];
    if (outcomes.includes(PENDING)) return PENDING;
    const failure = outcomes.find((outcome) => outcome instanceof Failure);
    const byName = channels.map(({ name, weight }, index) => [
      name,
      { score: failure ? null : inChannels[index], weight },
    ]);
    const channelled = channels.length > 0 && { channels: Object.fromEntries(byName) };
    if (failure) return { score: null, error: failure.error, ...channelled };
    return {
      score: score as number,
      error: null,
      ...(passed && { passed: verdict !== 0 }),
      ...(steps && { steps: listed as number[] }),
      ...channelled,
    };
  }

  #numbers(term: Term, row: number): Outcome {
    const outcome = this.#evaluator.of(term, row);
    if (!isSettled(outcome)) return outcome;
    return Array.isArray(outcome) && outcome.every((item) => typeof item !== "string")
      ? outcome.map(Number)
      : Failure.of(term, "is not a list of numbers");
  }

  #withParts(result: Result, row: number): Result {
    const { components, recipe } = this.#compiled;
    const scored = this.#scored[row] as Map<string, Result>;
    const pick = (part: (own: Result) => unknown): [string, unknown][] =>
      components.flatMap((name) => {
        const value = scored.has(name) && part(scored.get(name) as Result);
        return value ? [[name, value] as [string, unknown]] : [];
      });
    const values = [...(this.#evaluator.values[row] ?? [])].filter(
      ([, value]) => typeof value === "number" || typeof value === "boolean",
    );
    const parts = {
      values,
      errors: pick(({ error }) => error),
      components: pick(({ details }) => recipe.details && details),
    };
    const details = Object.entries(parts).flatMap(([name, entries]) =>
      entries.length > 0 ? [[name, Object.fromEntries(entries)]] : [],
    );
    const truncations = [...scored.values()].flatMap(({ truncated }) => truncated ?? []);
    return {
      ...result,
      components: Object.fromEntries(components.map((name) => [name, scored.get(name)?.score ?? null])),
      ...(truncations.length > 0 && { truncated: truncations.includes(true) }),
      ...(details.length > 0 && { details: Object.fromEntries(details) }),
    };
  }

  #read(term: Term & { kind: "component" | "fact" }, row: number): unknown {
    if (term.kind === "component") return this.#ofComponent(term.name, term.path, row);
    const completion = this.group.completions[row] as Completion;
    const { token_count, finish_reason, metadata } = fieldsOf(completion);
    const { recipe } = this.#compiled;
    switch (term.name) {
      case "params":
        return valueAtKeys(this.#params, term.path) ?? valueAtKeys(recipe.params, term.path);
      case "metadata":
        return valueAtKeys(metadata, term.path) ?? valueAtKeys(this.group.metadata, term.path);
      case "finish_reason":
        return finish_reason;
      case "tokens":
        if (token_count != null) return token_count;
        if (recipe.tokenizer != null) return this.#ofComponent(TOKENIZER, ["score"], row);
        return Failure.ofMistake(term, UNCOUNTED);
    }
    try {
      if (!this.#facts[row]) {
        const { text, ...counts } = writtenIn(completion);
        this.#facts[row] = { ...counts, characters: countCharacters(text) };
      }
      return this.#facts[row]?.[term.name];
    } catch (error) {
      if (error instanceof ResultError) return new Failure(failedResult(error).error as Failure["error"]);
      throw error;
    }
  }

  #ofComponent(name: string, path: string[], row: number): unknown {
    const result = this.#scored[row]?.get(name);
    if (result?.error) return new Failure({ ...result.error, message: `${name}: ${result.error.message}` });
    if (result) return valueAtKeys(result, path);
    this.#needs.set(name, (this.#needs.get(name) ?? new Set<number>()).add(row));
    return PENDING;
  }
}
