import type { Candidate } from "./pool.ts";

/** Draw so many, then verify so many of the best. Where the draws cannot be made, the verifications still are. */
export interface Step {
  draws: number;
  verifications: number;
  /** Set where the step is several rounds in one, so that a short budget can drop whole rounds. */
  drawsOfRound?: number;
}

/** What a verifying policy wants to do, before budgets and the supply have their say. */
export interface Plan {
  /** Null once the policy has nothing more to try. */
  step(): Step | null;
  onDraws(candidates: Candidate[]): void;
  /** A candidate was verified, and gets no other try. */
  onSettled(): void;
  /** Whether it would finish its batch of verifications even after enough passes. */
  readonly isMidBatch: boolean;
}
