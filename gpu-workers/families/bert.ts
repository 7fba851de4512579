import { BERT_NAMES, encoder } from "./encoder.ts";
import type { Network } from "./family.ts";

export function bert(config: unknown): Network {
  return encoder(config, {
    prefix: "bert",
    names: BERT_NAMES,
    head: { dense: "bert.pooler.dense", activation: "tanh", projection: "classifier" },
    harmlessTensors: /^cls\.|^bert\.pooler\.|\.embeddings\.(position|token_type)_ids$/,
    firstPosition: 0,
    tokenTypes: "read",
  });
}
