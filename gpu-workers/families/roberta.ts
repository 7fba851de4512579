import { z } from "zod";
import { readSettings } from "../checkpoint/refusal.ts";
import { BERT_NAMES, encoder } from "./encoder.ts";
import type { Network } from "./family.ts";

const configSchema = z.object({ pad_token_id: z.int().nonnegative().default(1) });

export function roberta(config: unknown): Network {
  return encoder(config, {
    prefix: "roberta",
    names: BERT_NAMES,
    head: { dense: "classifier.dense", activation: "tanh", projection: "classifier.out_proj" },
    harmlessTensors: /^lm_head\.|^roberta\.pooler\.|\.embeddings\.(position|token_type)_ids$/,
    firstPosition: readSettings(configSchema, config, "config.json").pad_token_id + 1,
    tokenTypes: "first",
  });
}
