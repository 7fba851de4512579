import { greatest } from "./budget.ts";

export interface Draw {
  score: number | null;
  /** The first candidate that the verifier cannot tell from this one. */
  repeatOf?: number;
  /** In a vote, the first candidate with an equivalent answer; null for no answer. */
  answer?: number | null;
  /** The completion's summed log-probability. */
  logprob?: number;
}

export interface Verdict {
  index: number;
  /** Null for the verifier's error. */
  passed: boolean | null;
  score?: number | null;
  isTransient?: boolean;
}

export interface Candidate extends Draw {
  index: number;
}

/** A candidate and its repeats, which share one verdict. The best of them stands for all. */
export interface Twins {
  best: Candidate;
  logprob?: number;
  calls: number;
  isWaiting: boolean;
  passed: boolean | null;
  verifierScore: number | null;
}

const MOST_CALLS = 2;

/** Orders numbers from the greatest down, with missing ones last. */
export function descending(a: number | null | undefined, b: number | null | undefined): number {
  const [first, second] = [a ?? -Infinity, b ?? -Infinity];
  return first === second ? 0 : first > second ? -1 : 1;
}

export function byRank(a: Candidate, b: Candidate): number {
  return descending(a.score, b.score) || a.index - b.index;
}

function better(a: Twins | undefined, b: Twins | undefined): Twins | undefined {
  return !a || (b && byRank(b.best, a.best) < 0) ? b : a;
}

/** One prompt's candidates and verdicts. */
export class Pool {
  readonly candidates: Candidate[] = [];
  readonly passes: Twins[] = [];
  verified = 0;
  errors = 0;
  /** Since the last candidate that was new. */
  repeatsInRow = 0;
  #best?: Twins;
  #bestInError?: Twins;
  readonly #twinsOf: Twins[] = [];
  /** The worst first, so that the next to verify leaves from the end. */
  readonly #queue: Candidate[] = [];

  get waiting(): number {
    return this.#queue.length;
  }

  /** The best with no verdict, or else the best of all. */
  get bestOpen(): Twins | undefined {
    const next = this.#queue.at(-1);
    return better(next && this.#twinsOf[next.index], this.#bestInError) ?? this.#best;
  }

  /** The best that may still be verified, in order. */
  top(count: number): Candidate[] {
    return this.#queue.slice(Math.max(0, this.#queue.length - count)).reverse();
  }

  add(draw: Draw): Candidate {
    const score = Number.isFinite(draw.score) ? draw.score : null;
    const candidate = { index: this.candidates.length, score, answer: draw.answer, repeatOf: draw.repeatOf };
    this.candidates.push(candidate);
    let twins = draw.repeatOf === undefined ? undefined : this.#twinsOf[draw.repeatOf];
    this.repeatsInRow = twins ? this.repeatsInRow + 1 : 0;
    if (!twins) {
      twins = { best: candidate, logprob: draw.logprob, calls: 0, isWaiting: true, passed: null, verifierScore: null };
      this.#enqueue(candidate);
    } else if (byRank(candidate, twins.best) < 0) {
      if (twins.isWaiting) {
        this.#dequeue(twins.best);
        this.#enqueue(candidate);
      }
      twins.best = candidate;
      twins.logprob = draw.logprob;
    }
    this.#twinsOf.push(twins);
    this.#noteRank(twins);
    return candidate;
  }

  /** Returns false if the candidate gets another try. */
  record({ index, passed, score, isTransient }: Verdict): boolean {
    const twins = this.#twinsOf[index];
    if (!twins?.isWaiting) throw new Error(`Candidate ${index} is not waiting for a verdict.`);
    this.verified++;
    twins.calls++;
    if (passed === null) this.errors++;
    if (passed === null && isTransient && twins.calls < MOST_CALLS) return false;
    this.#dequeue(twins.best);
    twins.isWaiting = false;
    twins.passed = passed;
    twins.verifierScore = score ?? null;
    if (passed) this.passes.push(twins);
    this.#noteRank(twins);
    return true;
  }

  #noteRank(twins: Twins): void {
    this.#best = better(this.#best, twins);
    if (!twins.isWaiting && twins.passed === null) this.#bestInError = better(this.#bestInError, twins);
  }

  #enqueue(candidate: Candidate): void {
    this.#queue.splice(this.#placeOf(candidate), 0, candidate);
  }

  #dequeue(candidate: Candidate): void {
    this.#queue.splice(this.#placeOf(candidate), 1);
  }

  #placeOf(candidate: Candidate): number {
    return greatest(this.#queue.length, (worse) => byRank(this.#queue[worse - 1] as Candidate, candidate) > 0);
  }
}
