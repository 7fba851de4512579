import { readFileSync } from "node:fs";
import { join } from "node:path";

export interface TextGroup {
  prompt: string;
  completions: (string | { steps: string[] })[];
}

/** Lengths in tokens, the template's included. */
export interface Workload {
  prompt: number;
  completions: number[];
}

/** What scoring some groups gave, and took. */
export interface Timed {
  seconds: number;
  /** One for each completion, or for each step. */
  scores: number[];
  tokens: number;
  /** Those of `tokens` that Rewardline did not find in its cache. */
  computedTokens?: number;
}

const GROUP_SIZE = 8;
/** What ChatML adds: a user's header and end and an assistant's header, then an assistant's end. */
const TEMPLATE_TOKENS = { prompt: 9, completion: 2 };

export function evenlySpaced(prompt: number, shortest: number, longest: number): Workload {
  const step = (longest - shortest) / (GROUP_SIZE - 1);
  return { prompt, completions: Array.from({ length: GROUP_SIZE }, (_, index) => Math.round(shortest + index * step)) };
}

export const WORKLOADS = { A: evenlySpaced(512, 32, 224), B: evenlySpaced(96, 64, 448) };

export function tokensOf({ prompt, completions }: Workload): number {
  return completions.reduce((sum, completion) => sum + prompt + completion, 0);
}

/** Makes texts of seeded random words, one token each, so that no two prompts or completions share a start. */
export function wordSource(checkpoint: string): (tokens: number) => string {
  const { vocab } = JSON.parse(readFileSync(join(checkpoint, "tokenizer.json"), "utf8")).model;
  const words = Object.keys(vocab).flatMap((token) => (/^Ġ[a-z]{3,}$/.test(token) ? ` ${token.slice(1)}` : []));
  let seed = 1;
  const nextWord = (): string | undefined => {
    seed = (seed * 48_271) % 2_147_483_647;
    return words[seed % words.length];
  };
  return (tokens) => Array.from({ length: tokens }, nextWord).join("");
}

export function groupMaker(checkpoint: string): (workload: Workload) => TextGroup {
  const text = wordSource(checkpoint);
  return ({ prompt, completions }) => ({
    prompt: text(prompt - TEMPLATE_TOKENS.prompt),
    completions: completions.map((tokens) => text(tokens - TEMPLATE_TOKENS.completion)),
  });
}
