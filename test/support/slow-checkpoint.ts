import { join } from "node:path";
import { floats, readJson, type Tensor, withConfig, writeTensors } from "./checkpoints.ts";

const WIDTH = 256;
const LAYERS = 8;

/** A Llama large enough that inference, and not HTTP or tokenizing, is what takes the time. */
export function slowCheckpoint(seed = 1) {
  const shape = { hidden_size: WIDTH, intermediate_size: WIDTH, num_hidden_layers: LAYERS, head_dim: WIDTH / 4 };
  const folder = withConfig("llama", { ...shape, num_key_value_heads: 4, max_position_embeddings: 16_384 });
  let state = seed;
  const next = () => {
    state = (state * 48_271) % 2_147_483_647;
    return (state / 2_147_483_647 - 0.5) / 4;
  };
  const random = (rows: number) => floats([rows, WIDTH], Array.from({ length: rows * WIDTH }, next));
  const ones = floats([WIDTH], Array(WIDTH).fill(1));
  const tensors: Record<string, Tensor> = {
    "model.embed_tokens.weight": random(readJson(join(folder, "config.json")).vocab_size),
    "model.norm.weight": ones,
    "score.weight": random(1),
  };
  for (let layer = 0; layer < LAYERS; layer++) {
    const name = `model.layers.${layer}`;
    for (const role of ["q", "k", "v", "o"]) tensors[`${name}.self_attn.${role}_proj.weight`] = random(WIDTH);
    for (const role of ["gate", "up", "down"]) tensors[`${name}.mlp.${role}_proj.weight`] = random(WIDTH);
    for (const role of ["input", "post_attention"]) tensors[`${name}.${role}_layernorm.weight`] = ones;
  }
  writeTensors(join(folder, "model.safetensors"), tensors);
  return folder;
}

/** Text of `count` tokens for the tiny Llama's tokenizer, which has no merges for a tilde. */
export const tildes = (count: number) => "~".repeat(count);

/** Many minutes of work for the slow checkpoint, with no prefix to share. */
export function endlessGroups() {
  return Array.from({ length: 500 }, (_, index) => ({ prompt: `${index}`, completions: [tildes(12_000)] }));
}
