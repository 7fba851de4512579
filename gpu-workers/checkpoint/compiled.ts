import type { Precision } from "../../shared/schemas/scorer.ts";
import type { Program } from "../inference/protocol.ts";

/** What the memory that a model needs is estimated from. */
export interface ModelSize {
  weightBytes: number;
  heads: number;
  widestLayer: number;
}

export interface SizedProgram {
  program: Program;
  size: ModelSize;
}

/** A language model's `program` gives the logits of chosen tokens. */
export interface Programs extends SizedProgram {
  /** A language model's other program, which alone holds its whole head. */
  logProbabilities: SizedProgram | undefined;
}

/** A checkpoint's weights, ready to be loaded in their device's default precision. */
export interface Compiled extends Programs {
  /** Builds them in another. Undefined for an export. */
  programsIn: ((precision: Precision) => Programs) | undefined;
  /** How many outputs its head has. Undefined for a language model. */
  outputs: number | undefined;
  /** Undefined when only the tokenizer can tell. */
  isEncoder: boolean | undefined;
  maxTokens: number;
  vocabularySize: number;
}
