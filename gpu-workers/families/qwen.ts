import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";
import { type DecoderTraits, decoder } from "./decoder.ts";
import { layerTypesSchema, type Network, size } from "./family.ts";

const DEFAULTS = { max_position_embeddings: 32_768, num_key_value_heads: 32 };

const configSchema = z.object({
  attention_bias: z.boolean().default(false),
  use_sliding_window: z.boolean().default(false),
  sliding_window: size.nullable().default(4096),
  max_window_layers: z.int().default(28),
  layer_types: layerTypesSchema,
});

function windows(config: z.infer<typeof configSchema>): DecoderTraits["windowOf"] {
  return (layer) => {
    const slides = config.layer_types
      ? config.layer_types[layer] === "sliding_attention"
      : layer >= config.max_window_layers;
    return config.use_sliding_window && slides ? (config.sliding_window ?? undefined) : undefined;
  };
}

export function qwen2(rawConfig: unknown): Network {
  const config = readSettings(configSchema, rawConfig, "config.json");
  return decoder(rawConfig, { defaults: DEFAULTS, qkvBias: true, windowOf: windows(config) });
}

export function qwen3(rawConfig: unknown): Network {
  const config = readSettings(configSchema, rawConfig, "config.json");
  return decoder(rawConfig, {
    defaults: { ...DEFAULTS, head_dim: 128 },
    qkvBias: config.attention_bias,
    outputBias: config.attention_bias,
    normsQueriesAndKeys: true,
    windowOf: windows(config),
  });
}
