import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";
import { decoder } from "./decoder.ts";
import type { Network } from "./family.ts";

const configSchema = z.object({ attention_bias: z.boolean().default(false), mlp_bias: z.boolean().default(false) });

export function llama(config: unknown): Network {
  const { attention_bias, mlp_bias } = readSettings(configSchema, config, "config.json");
  return decoder(config, {
    defaults: { max_position_embeddings: 2048 },
    qkvBias: attention_bias,
    outputBias: attention_bias,
    mlpBias: mlp_bias,
  });
}
