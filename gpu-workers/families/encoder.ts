import { z } from "zod";
import { readSettings, unsupported } from "../checkpoint/refusal.ts";
import type { AttentionLayer, PackedAttention, Rows } from "../graph/attention.ts";
import type { Value } from "../graph/graph.ts";
import { type Activation, activationSchema, type Layers } from "../graph/layers.ts";
import { dimensionsSchema, type Network, size } from "./family.ts";

/** What BERT calls the parts of a block. */
export const BERT_NAMES = {
  layers: "encoder.layer",
  query: "attention.self.query",
  key: "attention.self.key",
  value: "attention.self.value",
  attentionOutput: "attention.output.dense",
  attentionNorm: "attention.output.LayerNorm",
  widen: "intermediate.dense",
  narrow: "output.dense",
  outputNorm: "output.LayerNorm",
};

/** How a family differs from the plain BERT block. */
export interface EncoderTraits {
  /** What the names of the body's tensors start with. */
  prefix: string;
  names: typeof BERT_NAMES;
  /** A sequence's head is a dense layer with an activation, then a projection to the labels. */
  head: { dense: string; activation: Activation; projection: string };
  harmlessTensors: RegExp;
  /** Rows at the start of the position table that no token uses, or undefined when there is no table. */
  firstPosition: number | undefined;
  /** Whether the type table is read by each token's type, always at its first row, or is absent. */
  tokenTypes: "read" | "first" | "none";
  /** Called once for a graph. What it returns changes the attention of the layer that it is given. */
  attentionOf?(layers: Layers): (name: string) => Pick<AttentionLayer, "scale" | "bias">;
  /** Mixes the embeddings of all rows into the first layer's output. */
  afterFirstLayer?(layers: Layers, attention: PackedAttention, embedded: Value, output: Value, rows: Rows): Value;
}

const configSchema = dimensionsSchema.extend({
  max_position_embeddings: size.default(512),
  type_vocab_size: z.int().nonnegative().default(2),
  hidden_act: activationSchema.default("gelu"),
  layer_norm_eps: z.number().nonnegative().default(1e-12),
  position_embedding_type: z.literal("absolute").nullish(),
  is_decoder: z.literal(false).nullish(),
});

/** A post-norm encoder. */
export function encoder(rawConfig: unknown, traits: EncoderTraits): Network {
  const config = readSettings(configSchema, rawConfig, "config.json");
  const { hidden_size: width, intermediate_size: mlpWidth, num_attention_heads: heads } = config;
  const { names, firstPosition } = traits;
  if (width % heads !== 0) throw unsupported(`config.json divides a width of ${width} among ${heads} heads`);

  function embed(layers: Layers, attention: PackedAttention): Value {
    const { graph } = layers;
    const name = `${traits.prefix}.embeddings`;
    const lookUp = (table: string, rows: number, indices: Value): Value =>
      layers.weights.rows(`${name}.${table}_embeddings.weight`, [rows, width], indices);
    let x = lookUp("word", config.vocab_size, attention.perToken("tokens"));
    if (traits.tokenTypes !== "none") {
      const types = traits.tokenTypes === "read" ? attention.perToken("types") : graph.scalar("int32", 0);
      x = layers.add(x, lookUp("token_type", config.type_vocab_size, types));
    }
    if (firstPosition !== undefined) {
      const positions = layers.add(attention.perToken("positions"), graph.scalar("int32", firstPosition));
      x = layers.add(x, lookUp("position", config.max_position_embeddings, positions));
    }
    return layers.layerNorm(`${name}.LayerNorm`, x, width, config.layer_norm_eps);
  }

  function block(layers: Layers, attention: PackedAttention, x: Value, name: string, layer: AttentionLayer): Value {
    const linear = (part: string, input: Value, from = width, to = width): Value =>
      layers.linear(`${name}.${part}`, input, from, to, true);
    const addAndNorm = (part: string, input: Value, residual: Value): Value =>
      layers.layerNorm(`${name}.${part}`, layers.add(input, residual), width, config.layer_norm_eps);
    const selected = attention.select(x, layer.rows);
    const query = linear(names.query, selected);
    const attended = attention.attend(query, linear(names.key, x), linear(names.value, x), layer);
    const mixed = addAndNorm(names.attentionNorm, linear(names.attentionOutput, attended), selected);
    const widened = layers.activate(config.hidden_act, linear(names.widen, mixed, width, mlpWidth));
    return addAndNorm(names.outputNorm, linear(names.narrow, widened, mlpWidth), mixed);
  }

  return {
    isCausal: false,
    maxTokens: config.max_position_embeddings - (firstPosition ?? 0),
    vocabularySize: config.vocab_size,
    width,
    heads,
    widestLayer: Math.max(mlpWidth, width),
    harmlessTensors: traits.harmlessTensors,
    body(layers, attention) {
      const attentionOf = traits.attentionOf?.(layers);
      let x = embed(layers, attention);
      for (let index = 0; index < config.num_hidden_layers; index++) {
        const name = `${traits.prefix}.${names.layers}.${index}`;
        const rows = index === config.num_hidden_layers - 1 ? "read" : "all";
        const layer = { rows, heads, keyHeads: heads, headWidth: width / heads, ...attentionOf?.(name) } as const;
        const output = layers.graph.within(name, () => block(layers, attention, x, name, layer));
        x = (index === 0 && traits.afterFirstLayer?.(layers, attention, x, output, rows)) || output;
      }
      return x;
    },
    classifier(layers, states, labels, classified) {
      if (classified === "token") return layers.linear("classifier", states, width, labels, true);
      const { dense, activation, projection } = traits.head;
      const pooled = layers.activate(activation, layers.linear(dense, states, width, width, true));
      return layers.linear(projection, pooled, width, labels, true);
    },
  };
}
