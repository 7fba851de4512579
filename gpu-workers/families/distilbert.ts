import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";
import { activationSchema } from "../graph/layers.ts";
import { encoder } from "./encoder.ts";
import { type Network, size } from "./family.ts";

const configSchema = z.object({
  vocab_size: size,
  dim: size,
  hidden_dim: size,
  n_layers: size,
  n_heads: size,
  max_position_embeddings: size.default(512),
  activation: activationSchema.default("gelu"),
});

export function distilbert(rawConfig: unknown): Network {
  const { dim, hidden_dim, n_layers, n_heads, activation, ...same } = readSettings(
    configSchema,
    rawConfig,
    "config.json",
  );
  const asBert = {
    ...same,
    hidden_size: dim,
    intermediate_size: hidden_dim,
    num_hidden_layers: n_layers,
    num_attention_heads: n_heads,
    hidden_act: activation,
  };
  return encoder(asBert, {
    prefix: "distilbert",
    names: {
      layers: "transformer.layer",
      query: "attention.q_lin",
      key: "attention.k_lin",
      value: "attention.v_lin",
      attentionOutput: "attention.out_lin",
      attentionNorm: "sa_layer_norm",
      widen: "ffn.lin1",
      narrow: "ffn.lin2",
      outputNorm: "output_layer_norm",
    },
    head: { dense: "pre_classifier", activation: "relu", projection: "classifier" },
    harmlessTensors: /^vocab_(transform|layer_norm|projector)\.|\.embeddings\.position_ids$/,
    firstPosition: 0,
    tokenTypes: "none",
  });
}
