import { MIB } from "../../shared/limits.ts";
import type { ModelSize } from "../checkpoint/compiled.ts";
import type { BuiltProgram, Program } from "../inference/protocol.ts";

/** The most tokens of a causal model in one run. Other requests and cancellations wait for a run to end. */
export const RUN_TOKENS = 256;
/** The most query-key pairs in one run, which bounds the memory of attention however long the sequence. */
export const RUN_CELLS = 2 ** 20;
/** The most keys that a run of several sequences lays out. */
export const PACKED_KEYS = 8192;
/** Room for this many tokens of past is always kept, and more is made for a longer sequence while it runs. */
export const RESIDENT_PAST_TOKENS = 1024;

/** The most distinct tokens in one batch on a GPU. A longer sequence runs alone. */
export const BATCH_TOKENS = 2 ** 14;
/** The most keys, and query-key pairs, that a batch lays out, with its padding. */
export const BATCH_KEYS = 2 ** 16;
export const BATCH_CELLS = 2 ** 25;

const PROCESS_BYTES = 100 * MIB;

/** A model as the engine sees it. */
export interface EngineModel {
  name: string;
  program: Program;
  /** Whether sequences can share the work on a prefix. */
  isCausal: boolean;
  /** Whether it takes whole sequences, many at a time, and keeps nothing between runs. */
  isBatched: boolean;
  /** What its process takes with nothing cached. */
  residentBytes: number;
  /** The keys and values of one token, or in a batch its activations. */
  tokenBytes: number;
  /** What attention takes for each pair of tokens, where a sequence runs whole. */
  pairBytes: number;
  /** The bookkeeping for one cached stretch of tokens. */
  stretchBytes: number;
}

export function engineModel(name: string, program: Program, size: ModelSize, maxTokens: number): EngineModel {
  if (program.kind === "built" && program.device !== "cpu") return batchedModel(name, program, size);
  const widths = program.kind === "built" ? program.cacheWidths : [];
  const isCausal = widths.length > 0;
  const tokenBytes = 4 * widths.reduce((sum, width) => sum + width, 0);
  const runTokens = isCausal ? RUN_TOKENS : Math.min(maxTokens, Math.sqrt(RUN_CELLS));
  const runBytes = 4 * (size.heads * RUN_CELLS + 4 * runTokens * size.widestLayer);
  // The runtime's arena grows by doubling, so it may hold twice what a run needs.
  const workingBytes = 2 * runBytes + (RESIDENT_PAST_TOKENS + 2 * RUN_TOKENS) * tokenBytes;
  return {
    name,
    program,
    isCausal,
    isBatched: false,
    residentBytes: PROCESS_BYTES + size.weightBytes + workingBytes,
    tokenBytes,
    pairBytes: isCausal ? 0 : 8 * (size.heads + 2),
    stretchBytes: 1024 + 256 * widths.length,
  };
}

function batchedModel(
  name: string,
  program: BuiltProgram,
  { weightBytes, heads, widestLayer }: ModelSize,
): EngineModel {
  const { isCausal } = program;
  // As above: four activations of four bytes, in an arena that may hold twice that.
  const tokenBytes = 2 * 4 * 4 * widestLayer;
  // Flash attention holds nothing for a pair, but a window's mask does. Float32 attention may hold every score.
  const pairBytes = isCausal && program.precision === "fp16" ? 8 : 8 * (heads + 2);
  const residentBytes = PROCESS_BYTES + weightBytes + BATCH_TOKENS * tokenBytes + BATCH_CELLS * pairBytes;
  return { name, program, isCausal, isBatched: true, residentBytes, tokenBytes, pairBytes, stretchBytes: 0 };
}

/** What a sequence takes beyond its model: its keys and values, a long one's copy of them, or an encoder's attention. */
export function sequenceBytes(model: EngineModel, tokens: number): number {
  if (model.isBatched) {
    return (
      model.tokenBytes * Math.max(0, tokens - BATCH_TOKENS) + model.pairBytes * Math.max(0, tokens ** 2 - BATCH_CELLS)
    );
  }
  if (!model.isCausal) return model.pairBytes * Math.max(0, tokens ** 2 - RUN_CELLS);
  return model.tokenBytes * (tokens + Math.max(0, tokens - RESIDENT_PAST_TOKENS));
}
