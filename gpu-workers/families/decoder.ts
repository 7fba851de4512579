import { z } from "zod";
import { readSettings, unsupported } from "../checkpoint/refusal.ts";
import type { PackedAttention, Rows } from "../graph/attention.ts";
import type { Value } from "../graph/graph.ts";
import { activationSchema, type Layers } from "../graph/layers.ts";
import { dimensionsSchema, type Network, size } from "./family.ts";
import { readRotary } from "./rotary.ts";

/** How a family differs from the plain Llama block. */
export interface DecoderTraits {
  /** What transformers assumes where config.json is silent. */
  defaults: {
    max_position_embeddings: number;
    num_key_value_heads?: number;
    head_dim?: number;
    tie_word_embeddings?: boolean;
  };
  qkvBias?: boolean;
  outputBias?: boolean;
  mlpBias?: boolean;
  normsQueriesAndKeys?: boolean;
  windowOf?: (layer: number) => number | undefined;
  /** Multiplies the embeddings by the square root of their width. */
  scalesEmbeddings?: boolean;
  /** Added to each norm's stored weights. */
  normOffset?: number;
  /** Attention and the MLP have a norm after them as well as before. */
  normsOutputs?: boolean;
  attentionScale?: number;
  attentionCap?: number | undefined;
  logitCap?: number | undefined;
}

const EMBEDDINGS = "model.embed_tokens.weight";

const configSchema = dimensionsSchema.extend({
  num_key_value_heads: size.nullish(),
  head_dim: size.nullish(),
  max_position_embeddings: size,
  hidden_act: activationSchema.default("silu"),
  rms_norm_eps: z.number().nonnegative().default(1e-6),
  tie_word_embeddings: z.boolean().default(false),
  token_classification_bias: z.boolean().default(true),
  is_causal: z.literal(true).nullish(),
});

/** A pre-norm decoder with rotary positions, grouped keys and a gated MLP. */
export function decoder(rawConfig: unknown, traits: DecoderTraits): Network {
  const config = readSettings(configSchema, Object.assign({}, traits.defaults, rawConfig), "config.json");
  const { hidden_size: width, intermediate_size: mlpWidth, num_attention_heads: heads, rms_norm_eps: epsilon } = config;
  const keyHeads = config.num_key_value_heads ?? heads;
  const headWidth = config.head_dim ?? Math.floor(width / heads);
  if (heads % keyHeads !== 0 || headWidth % 2 !== 0 || headWidth > 4096) {
    throw unsupported(`config.json has ${heads} heads of width ${headWidth} over ${keyHeads} key heads`);
  }
  const rotary = readRotary(rawConfig, headWidth, config.max_position_embeddings);
  const norm = (layers: Layers, name: string, x: Value): Value =>
    layers.rmsNorm(name, x, width, epsilon, traits.normOffset);

  function attend(layers: Layers, attention: PackedAttention, x: Value, index: number, rows: Rows): Value {
    const name = `model.layers.${index}.self_attn`;
    const project = (role: string, input: Value, count: number): Value =>
      layers.linear(`${name}.${role}_proj`, input, width, count * headWidth, traits.qkvBias ?? false);
    const positioned = (role: string, inputRows: Rows, count: number): Value => {
      let projected = project(role, attention.select(x, inputRows), count);
      if (traits.normsQueriesAndKeys) {
        const byHead = layers.graph.reshape(projected, [-1, headWidth]);
        projected = layers.rmsNorm(`${name}.${role}_norm`, byHead, headWidth, epsilon);
      }
      return attention.rotate(projected, inputRows, count, rotary);
    };
    const attended = attention.attend(
      positioned("q", rows, heads),
      positioned("k", "all", keyHeads),
      project("v", x, keyHeads),
      {
        rows,
        heads,
        keyHeads,
        headWidth,
        window: traits.windowOf?.(index),
        scale: traits.attentionScale,
        cap: traits.attentionCap,
      },
    );
    return layers.linear(`${name}.o_proj`, attended, heads * headWidth, width, traits.outputBias ?? false);
  }

  function mlp(layers: Layers, x: Value, name: string): Value {
    const hasBias = traits.mlpBias ?? false;
    const gate = layers.activate(config.hidden_act, layers.linear(`${name}.gate_proj`, x, width, mlpWidth, hasBias));
    const gated = layers.graph.op("Mul", [gate, layers.linear(`${name}.up_proj`, x, width, mlpWidth, hasBias)]);
    return layers.linear(`${name}.down_proj`, gated, mlpWidth, width, hasBias);
  }

  function block(layers: Layers, attention: PackedAttention, x: Value, index: number, rows: Rows): Value {
    const name = `model.layers.${index}`;
    const normed = (role: string, input: Value): Value => norm(layers, `${name}.${role}_layernorm`, input);
    const attended = attend(layers, attention, normed("input", x), index, rows);
    const residual = attention.select(x, rows);
    if (!traits.normsOutputs) {
      const mixed = layers.add(residual, attended);
      return layers.add(mixed, mlp(layers, normed("post_attention", mixed), `${name}.mlp`));
    }
    const mixed = layers.add(residual, normed("post_attention", attended));
    return layers.add(mixed, normed("post_feedforward", mlp(layers, normed("pre_feedforward", mixed), `${name}.mlp`)));
  }

  return {
    isCausal: true,
    maxTokens: config.max_position_embeddings,
    vocabularySize: config.vocab_size,
    width,
    heads,
    widestLayer: Math.max(mlpWidth, heads * headWidth),
    harmlessTensors: /^lm_head\.weight$|\.rotary_emb\.inv_freq$/,
    languageModel: { tiedTable: config.tie_word_embeddings ? EMBEDDINGS : undefined, logitCap: traits.logitCap },
    body(layers, attention) {
      const { graph } = layers;
      let x = layers.weights.rows(EMBEDDINGS, [config.vocab_size, width], attention.perToken("tokens"));
      if (traits.scalesEmbeddings) x = graph.op("Mul", [x, graph.scalar("float32", Math.sqrt(width))]);
      for (let index = 0; index < config.num_hidden_layers; index++) {
        const rows = index === config.num_hidden_layers - 1 ? "read" : "all";
        x = graph.within(`model.layers.${index}`, () => block(layers, attention, x, index, rows));
      }
      return norm(layers, "model.norm", x);
    },
    classifier: (layers, states, labels, classified) =>
      layers.linear("score", states, width, labels, classified === "token" && config.token_classification_bias),
  };
}
