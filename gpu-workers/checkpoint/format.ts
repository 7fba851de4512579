import type { Program } from "../inference/protocol.ts";

/** What the memory that a model needs is estimated from. */
export interface ModelSize {
  weightBytes: number;
  heads: number;
  widestLayer: number;
}

export interface Compiled {
  program: Program;
  /** Undefined when only the tokenizer can tell. */
  isEncoder: boolean | undefined;
  maxTokens: number;
  vocabularySize: number;
  size: ModelSize;
}

/** A way in which a checkpoint holds its weights. It is recognised before they are downloaded. */
export interface WeightsFormat {
  files: string[];
  /** Called once the files are there. */
  compile(): Promise<Compiled>;
}
