import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";
import { activationSchema } from "../graph/layers.ts";
import { decoder } from "./decoder.ts";
import { layerTypesSchema, type Network, size } from "./family.ts";

const cap = z.number().positive().nullable();
const configSchema = z.object({
  attention_bias: z.boolean().default(false),
  hidden_activation: activationSchema.default("gelu_pytorch_tanh"),
  query_pre_attn_scalar: z.number().positive().default(256),
  attn_logit_softcapping: cap.default(50),
  final_logit_softcapping: cap.default(30),
  sliding_window: size.nullable().default(4096),
  layer_types: layerTypesSchema,
  use_bidirectional_attention: z.literal(false).nullish(),
});

export function gemma2(rawConfig: unknown): Network {
  const config = readSettings(configSchema, rawConfig, "config.json");
  const slides = (layer: number): boolean =>
    config.layer_types ? config.layer_types[layer] === "sliding_attention" : layer % 2 === 0;
  // Gemma's configs also have `hidden_act`, which transformers does not read.
  return decoder(Object.assign({}, rawConfig, { hidden_act: config.hidden_activation }), {
    defaults: { max_position_embeddings: 8192, num_key_value_heads: 4, head_dim: 256, tie_word_embeddings: true },
    qkvBias: config.attention_bias,
    outputBias: config.attention_bias,
    windowOf: (layer) => (slides(layer) ? (config.sliding_window ?? undefined) : undefined),
    scalesEmbeddings: true,
    normOffset: 1,
    normsOutputs: true,
    attentionScale: config.query_pre_attn_scalar ** -0.5,
    attentionCap: config.attn_logit_softcapping ?? undefined,
    logitCap: config.final_logit_softcapping ?? undefined,
  });
}
