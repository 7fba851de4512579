import { isCells } from "../table.ts";
import { usualCompletions } from "./completions.ts";
import type { Layout } from "./layout.ts";

/** verl's data, to which its generation script adds `responses`. */
export const verl: Layout = {
  isUnmistakable: true,
  recognises: (columns) => columns.has("prompt", "data_source", "reward_model"),
  map(columns) {
    const extra = columns.example("extra_info");
    return {
      prompt: "prompt",
      ...usualCompletions(columns),
      reference: "reward_model.ground_truth",
      id: isCells(extra) && "index" in extra ? "extra_info.index" : columns.find("id"),
      tools: columns.find("tools"),
      metadata: columns.gather("data_source", "ability", "extra_info"),
    };
  },
};
