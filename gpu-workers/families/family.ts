import { z } from "zod";
import type { PackedAttention } from "../graph/attention.ts";
import type { Value } from "../graph/graph.ts";
import type { Layers } from "../graph/layers.ts";
import type { Rotary } from "./rotary.ts";

/** A network as its config.json describes it. */
export interface Network {
  /** A causal network is read at its last token and can reuse prefixes; any other is read at its first. */
  isCausal: boolean;
  maxTokens: number;
  vocabularySize: number;
  heads: number;
  /** The width of its widest activation, which sizes the memory that a run works in. */
  widestLayer: number;
  rotary?: Rotary;
  /** Tensors that checkpoints may carry and transformers also ignores. */
  harmlessTensors: RegExp;
  /** Adds the layers and the head, and returns the logits of the rows that are read. */
  build(layers: Layers, attention: PackedAttention, labels: number): Value;
}

/** Reads a config.json, refusing any setting that the family's layers would not honour. */
export type Family = (config: unknown) => Network;

export const size = z.int().positive();

/** The sizes that encoders and decoders name alike. */
export const dimensionsSchema = z.object({
  vocab_size: size,
  hidden_size: size,
  intermediate_size: size,
  num_hidden_layers: size,
  num_attention_heads: size,
});
