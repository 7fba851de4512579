import { z } from "zod";
import { readSettings, unsupported } from "../checkpoint/refusal.ts";
import type { PackedAttention, Rows } from "../graph/attention.ts";
import type { Value } from "../graph/graph.ts";
import { activationSchema, type Layers } from "../graph/layers.ts";
import { dimensionsSchema, type Network, size } from "./family.ts";

/** How a family differs from the plain BERT block. */
export interface EncoderTraits {
  /** What the names of the body's tensors start with. */
  prefix: string;
  /** The head is a dense layer with tanh, then a projection to the labels. */
  head: { dense: string; projection: string };
  harmlessTensors: RegExp;
  /** Rows at the start of the position table that no token uses. */
  firstPosition: number;
  readsTokenTypes: boolean;
}

const configSchema = dimensionsSchema.extend({
  max_position_embeddings: size.default(512),
  type_vocab_size: size.default(2),
  hidden_act: activationSchema.default("gelu"),
  layer_norm_eps: z.number().nonnegative().default(1e-12),
  position_embedding_type: z.literal("absolute").nullish(),
  is_decoder: z.literal(false).nullish(),
});

/** A post-norm encoder with learned positions, read at its first token. */
export function encoder(rawConfig: unknown, traits: EncoderTraits): Network {
  const config = readSettings(configSchema, rawConfig, "config.json");
  const { hidden_size: width, intermediate_size: mlpWidth, num_attention_heads: heads } = config;
  if (width % heads !== 0) throw unsupported(`config.json divides a width of ${width} among ${heads} heads`);

  function embed(layers: Layers, attention: PackedAttention): Value {
    const { graph } = layers;
    const name = `${traits.prefix}.embeddings`;
    const lookUp = (table: string, rows: number, indices: Value): Value =>
      layers.weights.rows(`${name}.${table}_embeddings.weight`, [rows, width], indices);
    const types = traits.readsTokenTypes ? attention.perToken("types") : graph.scalar("int32", 0);
    const positions = layers.add(attention.perToken("positions"), graph.scalar("int32", traits.firstPosition));
    const words = lookUp("word", config.vocab_size, attention.perToken("tokens"));
    const typed = layers.add(words, lookUp("token_type", config.type_vocab_size, types));
    const placed = layers.add(typed, lookUp("position", config.max_position_embeddings, positions));
    return layers.layerNorm(`${name}.LayerNorm`, placed, width, config.layer_norm_eps);
  }

  function block(layers: Layers, attention: PackedAttention, x: Value, name: string, rows: Rows): Value {
    const project = (role: string, input: Value): Value =>
      layers.linear(`${name}.attention.self.${role}`, input, width, width, true);
    const addAndNorm = (part: string, input: Value, from: number, residual: Value): Value => {
      const sum = layers.add(layers.linear(`${name}.${part}.dense`, input, from, width, true), residual);
      return layers.layerNorm(`${name}.${part}.LayerNorm`, sum, width, config.layer_norm_eps);
    };
    const selected = attention.select(x, rows);
    const shape = { rows, heads, keyHeads: heads, headWidth: width / heads };
    const attended = attention.attend(project("query", selected), project("key", x), project("value", x), shape);
    const mixed = addAndNorm("attention.output", attended, width, selected);
    const widened = layers.linear(`${name}.intermediate.dense`, mixed, width, mlpWidth, true);
    return addAndNorm("output", layers.activate(config.hidden_act, widened), mlpWidth, mixed);
  }

  return {
    isCausal: false,
    maxTokens: config.max_position_embeddings - traits.firstPosition,
    vocabularySize: config.vocab_size,
    heads,
    widestLayer: Math.max(mlpWidth, width),
    harmlessTensors: traits.harmlessTensors,
    build(layers, attention, labels) {
      let x = embed(layers, attention);
      for (let index = 0; index < config.num_hidden_layers; index++) {
        const name = `${traits.prefix}.encoder.layer.${index}`;
        const rows = index === config.num_hidden_layers - 1 ? "read" : "all";
        x = layers.graph.within(name, () => block(layers, attention, x, name, rows));
      }
      const pooled = layers.graph.op("Tanh", [layers.linear(traits.head.dense, x, width, width, true)]);
      return layers.linear(traits.head.projection, pooled, width, labels, true);
    },
  };
}
