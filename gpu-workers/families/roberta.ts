import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";
import { encoder } from "./encoder.ts";
import type { Network } from "./family.ts";

const configSchema = z.object({ pad_token_id: z.int().nonnegative().default(1) });

export function roberta(config: unknown): Network {
  return encoder(config, {
    prefix: "roberta",
    head: { dense: "classifier.dense", projection: "classifier.out_proj" },
    harmlessTensors: /^lm_head\.|^roberta\.pooler\.|\.embeddings\.(position|token_type)_ids$/,
    firstPosition: readSettings(configSchema, config, "config.json").pad_token_id + 1,
    readsTokenTypes: false,
  });
}
