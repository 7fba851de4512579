import { bert } from "./bert.ts";
import type { Family } from "./family.ts";
import { llama } from "./llama.ts";
import { mistral } from "./mistral.ts";
import { qwen2, qwen3 } from "./qwen.ts";
import { roberta } from "./roberta.ts";

/** By the `architectures` value of config.json. Its `model_type`, which transformers goes by, must agree. */
export const FAMILIES: ReadonlyMap<string, { modelType: string; read: Family }> = new Map([
  ["LlamaForSequenceClassification", { modelType: "llama", read: llama }],
  ["Qwen2ForSequenceClassification", { modelType: "qwen2", read: qwen2 }],
  ["Qwen3ForSequenceClassification", { modelType: "qwen3", read: qwen3 }],
  ["MistralForSequenceClassification", { modelType: "mistral", read: mistral }],
  ["BertForSequenceClassification", { modelType: "bert", read: bert }],
  ["RobertaForSequenceClassification", { modelType: "roberta", read: roberta }],
]);
