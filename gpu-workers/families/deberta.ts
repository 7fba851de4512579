import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";
import type { PackedAttention, Rows } from "../graph/attention.ts";
import type { Value } from "../graph/graph.ts";
import { activationSchema, type Layers } from "../graph/layers.ts";
import { relativeBias } from "../graph/relative-bias.ts";
import { BERT_NAMES, type EncoderTraits, encoder } from "./encoder.ts";
import { dimensionsSchema, type Network, size } from "./family.ts";

const pipedList = z.union([
  z.array(z.string()),
  z.string().transform((text) => text.split("|").map((part) => part.trim().toLowerCase())),
]);

const configSchema = dimensionsSchema.extend({
  max_position_embeddings: size.max(2 ** 16).default(512),
  type_vocab_size: z.int().nonnegative().default(0),
  layer_norm_eps: z.number().nonnegative().default(1e-7),
  position_biased_input: z.boolean().default(true),
  relative_attention: z.boolean().default(false),
  max_relative_positions: z.int().default(-1),
  position_buckets: z.int().default(-1),
  pos_att_type: pipedList.nullish(),
  norm_rel_ebd: pipedList.default([]),
  share_att_key: z.boolean().default(false),
  pooler_hidden_act: activationSchema.default("gelu"),
  conv_kernel_size: z.literal([0, 1, 3, 5, 7]).default(0),
  conv_groups: z.literal(1).default(1),
  conv_act: activationSchema.default("tanh"),
});
type Config = z.infer<typeof configSchema>;

const NAMES = {
  ...BERT_NAMES,
  query: "attention.self.query_proj",
  key: "attention.self.key_proj",
  value: "attention.self.value_proj",
};

/** DeBERTa-v2 and v3, which share an architecture. */
export function deberta(rawConfig: unknown): Network {
  const config = readSettings(configSchema, rawConfig, "config.json");
  const { type_vocab_size, layer_norm_eps } = config;
  return encoder(Object.assign({}, rawConfig, { type_vocab_size, layer_norm_eps }), {
    prefix: "deberta",
    names: NAMES,
    head: { dense: "pooler.dense", activation: config.pooler_hidden_act, projection: "classifier" },
    harmlessTensors: /^(cls|lm_predictions|mask_predictions)\.|\.embeddings\.position_(ids|embeddings\.weight)$/,
    firstPosition: config.position_biased_input ? 0 : undefined,
    tokenTypes: type_vocab_size > 0 ? "read" : "none",
    attentionOf: (layers) => disentangledAttention(layers, config),
    ...(config.conv_kernel_size > 0 && { afterFirstLayer: (...given) => convolve(config, ...given) }),
  });
}

function disentangledAttention(layers: Layers, config: Config): ReturnType<NonNullable<EncoderTraits["attentionOf"]>> {
  const { hidden_size: width, num_attention_heads: heads, position_buckets: buckets } = config;
  const terms = ["c2p", "p2c"].filter((term) => config.pos_att_type?.includes(term));
  const scale = ((width / heads) * (1 + terms.length)) ** -0.5;
  if (!config.relative_attention) return () => ({ scale });

  const farthest = config.max_relative_positions > 0 ? config.max_relative_positions : config.max_position_embeddings;
  const span = buckets > 0 ? buckets : farthest;
  let table = layers.weights.tensor("deberta.encoder.rel_embeddings.weight", [2 * span, width]);
  if (config.norm_rel_ebd.includes("layer_norm")) {
    table = layers.layerNorm("deberta.encoder.LayerNorm", table, width, config.layer_norm_eps);
  }
  const biasOf = relativeBias(layers.graph, {
    heads,
    headWidth: width / heads,
    scale,
    maxTokens: config.max_position_embeddings,
    rowOf: (distance) => Math.min(Math.max(span + bucketOf(distance, buckets, farthest), 0), 2 * span - 1),
  });
  return (name) => {
    const project = (term: string, role: string): Value | undefined => {
      const projection = `${name}.attention.self.${config.share_att_key ? "" : "pos_"}${role}_proj`;
      return terms.includes(term) ? layers.linear(projection, table, width, width, true) : undefined;
    };
    return { scale, bias: biasOf({ keys: project("c2p", "key"), queries: project("p2c", "query") }) };
  };
}

/** Near distances have a bucket each, and far ones share by their logarithm. It rounds where float32 does. */
function bucketOf(distance: number, buckets: number, farthest: number): number {
  const middle = Math.floor(buckets / 2);
  if (buckets <= 0 || Math.abs(distance) <= middle) return distance;
  const log = (far: number): number => Math.fround(Math.log(Math.fround(far / middle)));
  const share = Math.fround(log(Math.abs(distance)) / log(farthest - 1));
  return Math.sign(distance) * (Math.ceil(Math.fround(share * (middle - 1))) + middle);
}

/** The large v2 models add a convolution over the embeddings to their first layer. */
function convolve(
  config: Config,
  layers: Layers,
  attention: PackedAttention,
  embedded: Value,
  output: Value,
  rows: Rows,
): Value {
  const { graph, weights } = layers;
  const { hidden_size: width, conv_kernel_size: taps } = config;
  const name = "deberta.encoder.conv";
  const neighbours = graph.op("Transpose", [attention.neighbours(embedded, rows, taps, width)], { perm: [0, 2, 1] });
  const kernel = graph.reshape(weights.tensor(`${name}.conv.weight`, [width, width, taps]), [width, -1]);
  const inputs = [graph.reshape(neighbours, [0, -1]), kernel, weights.tensor(`${name}.conv.bias`, [width])];
  const convolved = layers.activate(config.conv_act, graph.op("Gemm", inputs, { transB: 1 }));
  return layers.layerNorm(`${name}.LayerNorm`, layers.add(output, convolved), width, config.layer_norm_eps);
}
