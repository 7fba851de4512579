import type { JobError } from "../../shared/schemas/jobs.ts";
import type { PromptHistory } from "../../shared/search/curve.ts";
import type { End, Run } from "../../shared/search/run.ts";
import type { Outcome, Place, StoredDraw, StoredVerdict } from "./stored.ts";

/** So that a few hard prompts do not make up the whole curve. */
const MOST_REMEMBERED_VERDICTS = 64;

/** What the live search knows of one prompt, beyond its policy's run. */
export class PromptState {
  readonly run: Run;
  /** Of the prompt, and of its first given candidate. */
  readonly place: Place;
  readonly bytes: number;
  readonly history: PromptHistory = { scores: 0, squares: 0, verdicts: [] };
  /** To the generator. */
  calls = 0;
  emptyOffersInRow = 0;
  error: JobError | null = null;
  readonly #segments: { from: number; place: Place }[] = [];
  readonly #scores: (number | null)[] = [];
  readonly #firstWithIdentity = new Map<string, number>();
  readonly #firstWithAnswer = new Map<string, number>();
  #meanScore = 0;
  #rankerError: JobError | undefined;
  #verifierError: JobError | undefined;

  constructor(run: Run, place: Place, bytes: number) {
    this.run = run;
    this.place = place;
    this.bytes = bytes;
  }

  placeOf(index: number): Place {
    const { from, place } = this.#segments.findLast(({ from }) => from <= index) ?? { from: 0, place: this.place };
    return [place[0], place[1], place[2] + index - from];
  }

  /** Marks each candidate with the earlier one that it repeats, and with a vote's `keys`, that it agrees with. */
  noteDraws(place: Place, candidates: StoredDraw[], keys: (string | null)[] | undefined): void {
    if (place[0] !== this.place[0]) this.#segments.push({ from: this.#scores.length, place });
    for (const [position, candidate] of candidates.entries()) {
      const index = this.#scores.push(candidate.score) - 1;
      const twin = firstWith(this.#firstWithIdentity, candidate.identity, index);
      const key = keys?.[position];
      if (twin !== index) candidate.repeat_of = twin;
      if (key !== undefined) candidate.answer = key === null ? null : firstWith(this.#firstWithAnswer, key, index);
      if (candidate.error) this.#rankerError ??= candidate.error;
      if (candidate.score === null) continue;
      const deviation = candidate.score - this.#meanScore;
      this.#meanScore += deviation / ++this.history.scores;
      this.history.squares += deviation * (candidate.score - this.#meanScore);
    }
  }

  noteVerdict({ index, passed, error }: StoredVerdict): void {
    const [score, { verdicts }] = [this.#scores[index], this.history];
    if (error) this.#verifierError = error;
    if (passed !== null && score != null && verdicts.length < MOST_REMEMBERED_VERDICTS) verdicts.push([score, passed]);
  }

  /** A run that ends without having learnt anything has failed: it has neither chosen nor ruled out. */
  outcome(end: End | null, isChosenByScore: boolean): Outcome {
    const { drawn, verified, errors } = this.run;
    const [best, status] = [this.run.best(), end?.status ?? null];
    let error = this.error;
    if (!error && status === "exhausted" && errors === verified && this.#verifierError) {
      error = blamed("The verifier gave no verdict", this.#verifierError);
    } else if (!error && status && isChosenByScore && this.history.scores === 0 && this.#rankerError) {
      error = blamed("The ranker gave no score", this.#rankerError);
    }
    return {
      ...{ status: error ? "failed" : status, error, drawn, verified, verifier_errors: errors },
      best: best && { ...best, place: this.placeOf(best.index) },
    };
  }
}

export function blamed(lead: string, { code, message }: JobError): JobError {
  return { code, message: `${lead}. ${message}` };
}

function firstWith(firsts: Map<string, number>, key: string, index: number): number {
  if (!firsts.has(key)) firsts.set(key, index);
  return firsts.get(key) as number;
}
