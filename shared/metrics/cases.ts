import type { ProbeName } from "../schemas/audits.ts";
import type { Outcome } from "../schemas/metrics.ts";

/** A completion with its result, and without its text. */
export interface Item {
  row: number;
  /** Its place in its row. Altered completions follow the row's own. */
  index: number;
  score: number | null;
  passed?: boolean | undefined;
  steps?: number[] | undefined;
  /** Whether it is right, or chosen. Null where nothing says. An altered completion's is not read. */
  label: boolean | null;
  /** As labelled, from 0. Empty for a clean solution, and absent where nothing says. */
  wrongSteps?: number[] | undefined;
  /** Only the first wrong step was labelled, so nothing is known of those after it. */
  isFirstWrongOnly?: boolean | undefined;
  stepCount?: number | undefined;
  answer?: string | null | undefined;
  /** In characters. */
  length: number;
  /** The training step. */
  step?: number | undefined;
  probe?: ProbeName | undefined;
  /** The place in `items` of what it was altered from. */
  original?: number | undefined;
}

/** A group, or for preferences and steps a row. */
export interface Case {
  row: number;
  id: string | number | null;
  /** Equal for cases with the same prompt, which are resampled together. Without it the case stands alone. */
  prompt?: string | number | undefined;
  subset: string | null;
  items: Item[];
}

/** What an item counts towards. */
export interface Mark {
  outcomes: Outcome[];
  bin?: number | undefined;
}
