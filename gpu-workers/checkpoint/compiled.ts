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

/** A checkpoint's weights, ready to be loaded. A language model's `program` gives the logits of chosen tokens. */
export interface Compiled extends SizedProgram {
  /** A language model's other program, which alone holds its whole head. */
  logProbabilities: SizedProgram | undefined;
  /** How many outputs its head has. Undefined for a language model. */
  outputs: number | undefined;
  /** Undefined when only the tokenizer can tell. */
  isEncoder: boolean | undefined;
  maxTokens: number;
  vocabularySize: number;
}
