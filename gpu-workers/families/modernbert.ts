import { z } from "zod";
import { readSettings, unsupported } from "../checkpoint/refusal.ts";
import type { PackedAttention, Rows } from "../graph/attention.ts";
import type { Value } from "../graph/graph.ts";
import { activationSchema, type Layers } from "../graph/layers.ts";
import { dimensionsSchema, layerTypesSchema, type Network, size } from "./family.ts";
import { readRotary } from "./rotary.ts";

const rope = z.looseObject({}).nullish();
const configSchema = dimensionsSchema.extend({
  max_position_embeddings: size.default(8192),
  hidden_activation: activationSchema.default("gelu"),
  norm_eps: z.number().nonnegative().default(1e-5),
  norm_bias: z.boolean().default(false),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  local_attention: size.default(128),
  global_attn_every_n_layers: size.default(3),
  layer_types: layerTypesSchema,
  global_rope_theta: z.number().positive().default(160_000),
  local_rope_theta: z.number().positive().default(10_000),
  rope_parameters: z.strictObject({ full_attention: rope, sliding_attention: rope }).nullish(),
  rope_scaling: z.null().optional(),
  classifier_pooling: z.enum(["cls", "mean"]).default("cls"),
  classifier_bias: z.boolean().default(false),
  classifier_activation: activationSchema.default("gelu"),
});

/** A pre-norm encoder with rotary positions and a gated MLP, most of whose layers see only nearby tokens. */
export function modernbert(rawConfig: unknown): Network {
  const config = readSettings(configSchema, rawConfig, "config.json");
  const { hidden_size: width, intermediate_size: mlpWidth, num_attention_heads: heads } = config;
  const { max_position_embeddings: maxTokens, rope_parameters: ropes } = config;
  const headWidth = width / heads;
  if (headWidth % 2 !== 0 || headWidth > 4096) {
    throw unsupported(`config.json divides a width of ${width} among ${heads} heads`);
  }
  const rotaryOf = (rope_theta: number, rope_parameters: unknown): ReturnType<typeof readRotary> =>
    readRotary({ rope_theta, rope_parameters }, headWidth, maxTokens);
  const global = { rotary: rotaryOf(config.global_rope_theta, ropes?.full_attention), window: undefined };
  const local = {
    rotary: rotaryOf(config.local_rope_theta, ropes?.sliding_attention),
    window: Math.floor(config.local_attention / 2) + 1,
  };
  const isLocal = (index: number): boolean =>
    config.layer_types
      ? config.layer_types[index] === "sliding_attention"
      : index % config.global_attn_every_n_layers > 0;
  const norm = (layers: Layers, name: string, x: Value): Value =>
    layers.layerNorm(name, x, width, config.norm_eps, config.norm_bias);

  function attend(layers: Layers, attention: PackedAttention, x: Value, index: number, rows: Rows): Value {
    const name = `model.layers.${index}`;
    const { rotary, window } = isLocal(index) ? local : global;
    const normed = index === 0 ? x : norm(layers, `${name}.attn_norm`, x);
    const joint = layers.linear(`${name}.attn.Wqkv`, normed, width, 3 * width, config.attention_bias);
    const attended = attention.attend(
      attention.rotate(attention.select(layers.part(joint, 0, width), rows), rows, heads, rotary),
      attention.rotate(layers.part(joint, 1, width), "all", heads, rotary),
      layers.part(joint, 2, width),
      { rows, heads, keyHeads: heads, headWidth, window },
    );
    return layers.linear(`${name}.attn.Wo`, attended, width, width, config.attention_bias);
  }

  function mlp(layers: Layers, x: Value, name: string): Value {
    const normed = norm(layers, `${name}.mlp_norm`, x);
    const joint = layers.linear(`${name}.mlp.Wi`, normed, width, 2 * mlpWidth, config.mlp_bias);
    const gate = layers.activate(config.hidden_activation, layers.part(joint, 0, mlpWidth));
    const gated = layers.graph.op("Mul", [gate, layers.part(joint, 1, mlpWidth)]);
    return layers.linear(`${name}.mlp.Wo`, gated, mlpWidth, width, config.mlp_bias);
  }

  return {
    isCausal: false,
    maxTokens,
    vocabularySize: config.vocab_size,
    width,
    heads,
    widestLayer: Math.max(2 * mlpWidth, 3 * width),
    harmlessTensors: /^decoder\./,
    body(layers, attention, classified) {
      const isAveraged = classified === "sequence" && config.classifier_pooling === "mean";
      const table = "model.embeddings.tok_embeddings.weight";
      const embedded = layers.weights.rows(table, [config.vocab_size, width], attention.perToken("tokens"));
      let x = norm(layers, "model.embeddings.norm", embedded);
      for (let index = 0; index < config.num_hidden_layers; index++) {
        const name = `model.layers.${index}`;
        const rows = index === config.num_hidden_layers - 1 && !isAveraged ? "read" : "all";
        x = layers.graph.within(name, () => {
          const mixed = layers.add(attention.select(x, rows), attend(layers, attention, x, index, rows));
          return layers.add(mixed, mlp(layers, mixed, name));
        });
      }
      const states = norm(layers, "model.final_norm", x);
      return isAveraged ? attention.mean(states, width) : states;
    },
    classifier(layers, states, labels) {
      const dense = layers.linear("head.dense", states, width, width, config.classifier_bias);
      const normed = norm(layers, "head.norm", layers.activate(config.classifier_activation, dense));
      return layers.linear("classifier", normed, width, labels, true);
    },
  };
}
