import { z } from "zod";
import type { PackedAttention } from "../graph/attention.ts";
import type { Value } from "../graph/graph.ts";
import type { Layers } from "../graph/layers.ts";

/** What a classifier labels: a sequence as a whole, or each of its tokens. */
export type Classified = "sequence" | "token";

/** A network as its config.json describes it. */
export interface Network {
  /** Only a causal network can reuse prefixes. */
  isCausal: boolean;
  maxTokens: number;
  vocabularySize: number;
  width: number;
  heads: number;
  /** The width of its widest activation, which sizes the memory that a run works in. */
  widestLayer: number;
  /** Tensors that checkpoints may carry and transformers also ignores. */
  harmlessTensors: RegExp;
  /** Adds the layers below the head, and returns the final states of the rows that are read. */
  body(layers: Layers, attention: PackedAttention, classified: Classified): Value;
  /** Adds the head of transformers' own sequence or token classifier. */
  classifier(layers: Layers, states: Value, labels: number, classified: Classified): Value;
  /** For a family that can be a language model: the head's table where it has none of its own, and its cap. */
  languageModel?: { tiedTable: string | undefined; logitCap: number | undefined };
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

export const layerTypesSchema = z.array(z.enum(["full_attention", "sliding_attention"])).nullish();
