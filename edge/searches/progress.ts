import { isTransient } from "../../shared/errors.ts";
import type { JobError } from "../../shared/schemas/jobs.ts";
import { Allocation } from "../../shared/search/allocation.ts";
import { type End, Run } from "../../shared/search/run.ts";
import { blamed, PromptState } from "./prompt-state.ts";
import { promptsBlob } from "./prompts.ts";
import type { Offer, Outcome, PlannedMove, SearchPins, SearchSettings, Step, StoredVerdict } from "./stored.ts";

/** A move that has not been carried out yet, with what has been gathered for it. */
export interface Pending extends PlannedMove {
  offer?: Offer;
  keys?: (string | null)[];
}

export type Ending = Pick<End, "budget"> & { status: End["status"] | "failed"; error?: JobError };

/** Past these an endpoint is taken to be down, and the budget is spent on it no further. */
const IN_A_ROW = { verifierFaults: 16, emptyOffers: 2, promptsWithoutCandidates: 8 };
const WIDTH = { least: 8, most: 64, promptsForEach: 32 };

/** Where a search stands. It follows from the search's steps alone, so a restart rebuilds it by applying them. */
export class Progress {
  readonly prompts: PromptState[];
  readonly allocation: Allocation;
  steps = 0;
  /** The round's moves that are left. */
  pending: Pending[] = [];
  /** The round, until a step has recorded it. */
  unrecordedPlan: PlannedMove[] | undefined;
  readonly counts = { verifier_errors: 0, unranked: 0, voteless: 0, found: 0, failed: 0 };
  readonly #counted = new Map<number, "found" | "failed" | undefined>();
  readonly #isChosenByScore: boolean;
  #verifierFaultsInRow = 0;
  #promptsWithoutCandidatesInRow = 0;
  #error: JobError | undefined;
  #lastPromptError: JobError | undefined;

  constructor({ policy, costs, budget, source }: SearchSettings, pins: SearchPins) {
    const { parallel, passes, choose, prompt_budget } = pins;
    this.prompts = pins.shards.flatMap(({ bytes, sizes }, shard) =>
      sizes.map((size, item) => {
        const supply = source === "given" ? size : Infinity;
        const run = new Run({ policy, costs, budget: prompt_budget, supply, parallel, passes, choose });
        return new PromptState(run, [promptsBlob(shard), item, 0], bytes / sizes.length);
      }),
    );
    this.allocation = new Allocation(
      this.prompts.map(({ run }) => run),
      budget,
    );
    this.#isChosenByScore = policy.type === "best_of_n" || policy.type === "weighted";
  }

  /** Its share of memory. */
  get weight(): number {
    return this.allocation.drawn + 4 * this.prompts.length;
  }

  stateOf(prompt: number): PromptState {
    return this.prompts[prompt] as PromptState;
  }

  /** Plans another round if the last is done. Unless this gives an ending, something is pending. */
  advance(): Ending | undefined {
    if (this.#error) return { status: "failed", error: this.#error };
    if (this.pending.length > 0) return undefined;
    const width = Math.min(Math.max(WIDTH.least, Math.ceil(this.prompts.length / WIDTH.promptsForEach)), WIDTH.most);
    const next = this.allocation.next(width);
    if (Array.isArray(next)) {
      this.unrecordedPlan = next;
      this.pending = next.map((planned) => ({ ...planned }));
      return undefined;
    }
    const { failed } = this.counts;
    if (failed === this.prompts.length) return { status: "failed", error: this.#lastPromptError };
    return { status: next.status === "found" && failed > 0 ? "exhausted" : next.status, budget: next.budget };
  }

  /** Gives the outcomes of the prompts that it changed. */
  apply(step: Step): Map<number, Outcome> {
    if (step.plan) this.pending = step.plan.map((planned) => ({ ...planned }));
    this.unrecordedPlan = undefined;
    this.steps++;
    const changed = new Set<number>();
    if (step.type === "offer") {
      for (const offer of step.offers) if (!this.#addOffer(offer)) changed.add(offer.prompt);
    } else if (step.type === "answers") {
      for (const { prompt, keys, error } of step.answers) {
        this.#pendingOf(prompt).keys = keys;
        if (error) changed.add(this.#fail(prompt, blamed("The answers cannot be compared", error)));
      }
    } else if (step.type === "draw") {
      for (const draw of step.draws) changed.add(this.#addDraws(draw));
    } else {
      for (const [prompt, own] of Map.groupBy(step.verdicts, ({ prompt }) => prompt)) {
        changed.add(this.#addVerdicts(prompt, own));
      }
    }
    return new Map([...changed].map((prompt) => [prompt, this.#recount(prompt)]));
  }

  /** Gives whether there is anything to rank. */
  #addOffer(offer: Offer): boolean {
    const { prompt, count, calls = 0, error, is_last } = offer;
    const state = this.stateOf(prompt);
    state.calls += calls;
    state.emptyOffersInRow = count > 0 ? 0 : state.emptyOffersInRow + 1;
    if (count > 0) {
      this.#promptsWithoutCandidatesInRow = 0;
      this.#pendingOf(prompt).offer = offer;
    } else if (is_last) {
      this.allocation.endSupply(prompt);
      this.#finish(prompt);
    } else if (error && state.emptyOffersInRow >= IN_A_ROW.emptyOffers) {
      const failure = blamed("The generator gave no candidate", error);
      this.#fail(prompt, failure);
      if (++this.#promptsWithoutCandidatesInRow >= IN_A_ROW.promptsWithoutCandidates) this.#error = failure;
    }
    return count > 0;
  }

  #addDraws({ prompt, place, candidates }: Extract<Step, { type: "draw" }>["draws"][number]): number {
    const { move, offer, keys } = this.#pendingOf(prompt);
    this.stateOf(prompt).noteDraws(place, candidates, keys);
    this.counts.unranked += candidates.filter(({ error }) => error).length;
    this.counts.voteless += candidates.filter(({ answer }) => answer === null).length;
    this.allocation.addDraws(
      prompt,
      candidates.map(({ score, repeat_of, answer, logprob }) => ({ score, repeatOf: repeat_of, answer, logprob })),
    );
    if (offer?.is_last) this.allocation.endSupply(prompt);
    const count = move.type === "draw" && !offer?.is_last ? move.count - candidates.length : 0;
    if (count > 0)
      this.pending[this.pending.indexOf(this.#pendingOf(prompt))] = { prompt, move: { type: "draw", count } };
    else this.#finish(prompt);
    return prompt;
  }

  #addVerdicts(prompt: number, verdicts: StoredVerdict[]): number {
    this.allocation.addVerdicts(
      prompt,
      verdicts.map((verdict) => ({ ...verdict, isTransient: isTransient(verdict.error) })),
    );
    this.#finish(prompt);
    for (const verdict of verdicts) this.stateOf(prompt).noteVerdict(verdict);
    const errors = verdicts.flatMap(({ error }) => error ?? []);
    this.counts.verifier_errors += errors.length;
    const isOutage = verdicts.every(({ error }) => isTransient(error));
    this.#verifierFaultsInRow = isOutage ? this.#verifierFaultsInRow + verdicts.length : 0;
    if (errors[0] && this.#verifierFaultsInRow >= IN_A_ROW.verifierFaults) {
      this.#error = blamed(`The verifier failed ${this.#verifierFaultsInRow} times in a row`, errors[0]);
    }
    const ofReference = errors.length === verdicts.length && errors.find(({ fault }) => fault === "reference");
    if (ofReference) this.#fail(prompt, blamed("The verifier cannot use the reference", ofReference));
    return prompt;
  }

  #fail(prompt: number, error: JobError): number {
    this.stateOf(prompt).error = error;
    this.allocation.abandon(prompt);
    this.#finish(prompt);
    return prompt;
  }

  #recount(prompt: number): Outcome {
    const outcome = this.stateOf(prompt).outcome(this.allocation.endOf(prompt), this.#isChosenByScore);
    const isFound = outcome.status === "found" || outcome.best?.passed;
    const [before, now] = [
      this.#counted.get(prompt),
      outcome.error ? "failed" : isFound ? "found" : undefined,
    ] as const;
    if (before) this.counts[before]--;
    if (now) this.counts[now]++;
    this.#counted.set(prompt, now);
    this.#lastPromptError = outcome.error ?? this.#lastPromptError;
    return outcome;
  }

  #pendingOf(prompt: number): Pending {
    return this.pending.find((pending) => pending.prompt === prompt) as Pending;
  }

  #finish(prompt: number): void {
    this.pending = this.pending.filter((pending) => pending.prompt !== prompt);
  }
}
