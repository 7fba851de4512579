import { encoder } from "./encoder.ts";
import type { Network } from "./family.ts";

export function bert(config: unknown): Network {
  return encoder(config, {
    prefix: "bert",
    head: { dense: "bert.pooler.dense", projection: "classifier" },
    harmlessTensors: /^cls\.|\.embeddings\.(position|token_type)_ids$/,
    firstPosition: 0,
    readsTokenTypes: true,
  });
}
