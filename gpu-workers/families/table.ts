import { bert } from "./bert.ts";
import { deberta } from "./deberta.ts";
import { distilbert } from "./distilbert.ts";
import type { Family } from "./family.ts";
import { gemma2 } from "./gemma2.ts";
import { llama } from "./llama.ts";
import { mistral } from "./mistral.ts";
import { modernbert } from "./modernbert.ts";
import { qwen2, qwen3 } from "./qwen.ts";
import { roberta } from "./roberta.ts";

/** By the `model_type` of config.json. `name` starts the family's `architectures` values. */
export const FAMILIES: ReadonlyMap<string, { name: string; read: Family }> = new Map([
  ["llama", { name: "Llama", read: llama }],
  ["qwen2", { name: "Qwen2", read: qwen2 }],
  ["qwen3", { name: "Qwen3", read: qwen3 }],
  ["mistral", { name: "Mistral", read: mistral }],
  ["gemma2", { name: "Gemma2", read: gemma2 }],
  ["bert", { name: "Bert", read: bert }],
  ["roberta", { name: "Roberta", read: roberta }],
  ["distilbert", { name: "DistilBert", read: distilbert }],
  ["deberta-v2", { name: "DebertaV2", read: deberta }],
  ["modernbert", { name: "ModernBert", read: modernbert }],
]);
