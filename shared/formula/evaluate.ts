import { failedResult, RequestError, ResultError } from "../errors.ts";
import { formatCount, LIMITS } from "../limits.ts";
import type { Result } from "../schemas/score.ts";
import { FUNCTIONS, numberOf, OPERATORS, STATISTICS, Unsuitable, type Value } from "./functions.ts";
import { subjectsOf, type Term } from "./parse.ts";

/** The value depends on a component that has not run yet. */
export const PENDING = Symbol("pending");

export class Failure {
  readonly error: NonNullable<Result["error"]>;
  /** Set for a mistake of the recipe's author. It recurs for every completion, and a fallback would hide it in all. */
  readonly mistaken: Term | undefined;

  constructor(error: Failure["error"], mistaken?: Term) {
    this.error = error;
    this.mistaken = mistaken;
  }

  static of(term: Term, problem: string): Failure {
    const text = term.text.length > 80 ? `${term.text.slice(0, 80)}…` : term.text;
    return new Failure(
      failedResult(new ResultError("formula_failed", `${text} ${problem}.`)).error as Failure["error"],
    );
  }

  static ofMistake(term: Term, problem: string): Failure {
    return new Failure(Failure.of(term, problem).error, term);
  }

  /** Whether `??` or `has` covers it. `tokens ?? 0` means to do without a count, and `(1 / tokens) ?? 0` does not. */
  isCoveredIn(guarded: Term): boolean {
    return !this.mistaken || (this.mistaken.kind === "fact" && subjectsOf(guarded).includes(this.mistaken));
  }
}

export type Outcome = Value | Failure | typeof PENDING;

/** Gives what a component or a fact holds for a completion, as it is, or PENDING or a Failure. */
export type Source = (term: Term & { kind: "component" | "fact" }, row: number) => unknown;

/** Formulas run on the edge, where nothing else of their account's can meanwhile. */
export class StepBudget {
  #left: number = LIMITS.formulaSteps;

  spendOn(outcome: Outcome): void {
    this.#left -= stepsOf(outcome);
    if (this.#left >= 0) return;
    const message = `The formulas take over ${formatCount(LIMITS.formulaSteps)} steps. Send fewer groups at once, or shorter lists.`;
    throw new RequestError("limit_exceeded", message, "groups");
  }
}

function stepsOf(outcome: Outcome): number {
  if (Array.isArray(outcome)) return outcome.reduce<number>((sum, item) => sum + stepsOf(item), 1);
  return typeof outcome === "string" ? 1 + (outcome.length >> 8) : 1;
}

/**
 * Evaluates formulas over one group. It asks its source only for what the branch that is taken needs, so it is run
 * again each time that more components have been scored.
 */
export class Evaluator {
  /** For each completion, the named values that are settled. */
  readonly values: Map<string, Outcome>[];
  readonly #definitions: Map<string, Term>;
  readonly #source: Source;
  readonly #budget: StepBudget;
  readonly #statistics = new Map<Term, Outcome>();

  constructor(size: number, definitions: Map<string, Term>, source: Source, budget = new StepBudget()) {
    this.values = Array.from({ length: size }, () => new Map());
    this.#definitions = definitions;
    this.#source = source;
    this.#budget = budget;
  }

  forgetPending(): void {
    for (const known of [this.#statistics, ...this.values] as Map<unknown, Outcome>[]) {
      for (const [key, outcome] of known) if (outcome === PENDING) known.delete(key);
    }
  }

  number(term: Term, row: number): number | Failure | typeof PENDING {
    const outcome = this.of(term, row);
    return isSettled(outcome) ? (computed(term, () => numberOf(outcome)) as number | Failure) : outcome;
  }

  of(term: Term, row: number): Outcome {
    const outcome = this.#outcomeOf(term, row);
    this.#budget.spendOn(outcome);
    return outcome;
  }

  #outcomeOf(term: Term, row: number): Outcome {
    switch (term.kind) {
      case "literal":
        return term.value;
      case "component":
      case "fact":
        return admitted(term, this.#source(term, row));
      case "value":
        return remembered(this.values[row] as Map<string, Outcome>, term.name, () =>
          this.of(this.#definitions.get(term.name) as Term, row),
        );
      case "group":
        return remembered(this.#statistics, term, () => this.#statistic(term));
      case "if": {
        const test = this.number(term.parts[0], row);
        return typeof test === "number" ? this.of(term.parts[test ? 1 : 2], row) : test;
      }
      case "and":
      case "or": {
        // As in JavaScript and Python, the value is that of the side which decides: `correct && quality` is the quality.
        const first = this.number(term.parts[0], row);
        if (typeof first !== "number" || (first === 0) === (term.kind === "and")) return first;
        return this.number(term.parts[1], row);
      }
      case "fallback": {
        const wanted = this.of(term.parts[0], row);
        return wanted instanceof Failure && wanted.isCoveredIn(term.parts[0]) ? this.of(term.parts[1], row) : wanted;
      }
      case "has": {
        const outcome = this.of(term.parts[0], row);
        if (outcome instanceof Failure && outcome.isCoveredIn(term.parts[0])) return false;
        return isSettled(outcome) || outcome;
      }
      case "apply": {
        // All are asked for, so that components which are needed anyway run together.
        const parts = term.parts.map((part) => this.of(part, row));
        if (!parts.every(isSettled))
          return parts.includes(PENDING) ? PENDING : (parts.find((part) => part instanceof Failure) as Failure);
        return computed(term, () => (OPERATORS.get(term.name) ?? FUNCTIONS.get(term.name))?.apply(parts) as Value);
      }
    }
  }

  /** A completion that could not be scored is left out, as it is of an advantage's baseline. */
  #statistic(term: Term & { kind: "group" }): Outcome {
    const [of, where] = term.parts;
    const outcomes = this.values.flatMap((_, row) => {
      const test = this.number(where, row);
      if (test === 0) return [];
      return typeof test === "number" ? this.number(of, row) : test;
    });
    if (outcomes.includes(PENDING)) return PENDING;
    const failures = outcomes.filter((outcome) => outcome instanceof Failure);
    const numbers = outcomes.filter((outcome) => typeof outcome === "number");
    // A missing fact is the caller's mistake, and going on without its completion would hide that.
    const failure =
      failures.find(({ error }) => error.code === "formula_failed") ?? (numbers.length === 0 && failures[0]);
    if (failure) return failure;
    const value = STATISTICS[term.statistic]?.(numbers);
    return Number.isFinite(value)
      ? (value as number)
      : Failure.of(term, "has too few completions to go by. Give it a fallback with ??");
  }
}

export function isSettled(outcome: Outcome): outcome is Value {
  return outcome !== PENDING && !(outcome instanceof Failure);
}

function remembered<Key>(known: Map<Key, Outcome>, key: Key, compute: () => Outcome): Outcome {
  const outcome = known.get(key) ?? compute();
  known.set(key, outcome);
  return outcome;
}

function computed(term: Term, compute: () => Value): Value | Failure {
  try {
    const value = compute();
    const isUsable = (Array.isArray(value) ? value : [value]).every(
      (item) => typeof item !== "number" || Number.isFinite(item),
    );
    return isUsable ? value : Failure.of(term, "is not a finite number. Guard it, or give it a fallback with ??");
  } catch (error) {
    if (error instanceof Unsuitable) return Failure.ofMistake(term, error.message);
    throw error;
  }
}

function admitted(term: Term, found: unknown): Outcome {
  const isScalar = (value: unknown): boolean => ["number", "boolean", "string"].includes(typeof value);
  if (found === PENDING || found instanceof Failure || isScalar(found)) return found as Outcome;
  if (found == null) return Failure.of(term, "has no value here. Send it, or give it a fallback with ??");
  if (Array.isArray(found) && found.length <= LIMITS.steps && found.every(isScalar)) return found;
  return Failure.of(term, `is not a number, a text, or a list of up to ${formatCount(LIMITS.steps)} of them`);
}
