import type { Rotary } from "../families/rotary.ts";
import type { Device, Target } from "../graph/target.ts";

/** What an inference process loads: a graph that we built, or a file that someone exported. */
export type Program = BuiltProgram | ExportedProgram;

export interface BuiltProgram extends Target {
  kind: "built";
  graph: Uint8Array;
  weightsFolder: string;
  isCausal: boolean;
  isSplit: boolean;
  cacheWidths: number[];
  rotaries: Rotary[];
  neighbourCount: number;
}

export interface ExportedProgram {
  kind: "exported";
  device: Device;
  path: string;
  labels: number;
}

/** Rows `start` up to `end` of the keys and values that one earlier segment left in the process. */
export interface BlockRange {
  block: number;
  start: number;
  end: number;
}

export interface Lead {
  /** Its place in the run. */
  index: number;
  sharedTokens: number;
}

/** A stretch of one sequence. */
export interface Segment {
  /** The keys and values of the tokens before it, in order. */
  past: BlockRange[];
  /** In a split run, where a segment is a whole sequence: an earlier one that computes its start. */
  lead?: Lead | undefined;
  tokens: Int32Array;
  types: Int32Array | undefined;
  /** Indices into `tokens` at which logits are wanted. */
  reads: number[];
  /** For a language model: the tokens whose logits each read is for. */
  asked: number[][] | undefined;
  /** The name under which a causal model keeps this segment's keys and values. */
  block: number;
}

export interface Run {
  segments: Segment[];
  /** How many tokens of past to keep room for, so that a long sequence is not moved at every run. */
  pastCapacity: number;
}

/** Keys and values that are no longer wanted: each block keeps only its first `rows`. */
export interface Release {
  blocks: { block: number; rows: number }[];
  pastCapacity: number;
}

/** For each segment, the logits at each of its reads. */
export type RunOutput = Float32Array[][];

export type Command =
  { type: "load"; program: Program; threads: number } | ({ type: "run" } & Run) | ({ type: "release" } & Release);

/** The answer to a load or a run. A release has none. */
export type Reply = { output: RunOutput } | { failure: string };

export interface Session {
  run(run: Run): Promise<RunOutput>;
  release(release: Release): void;
}
