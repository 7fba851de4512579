import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";
import { decoder } from "./decoder.ts";
import { type Network, size } from "./family.ts";

const configSchema = z.object({
  sliding_window: size.nullable().default(4096),
  // With this setting transformers loads the checkpoint as Ministral, which is another architecture.
  layer_types: z.null().optional(),
});

export function mistral(config: unknown): Network {
  const { sliding_window } = readSettings(configSchema, config, "config.json");
  return decoder(config, {
    defaults: { max_position_embeddings: 131_072, num_key_value_heads: 8 },
    windowOf: () => sliding_window ?? undefined,
  });
}
