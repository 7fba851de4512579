import { isCells } from "../table.ts";
import { usualCompletions } from "./completions.ts";
import type { Layout } from "./layout.ts";

/** verl's data, to which its generation script adds `responses`. */
export const verl: Layout = {
  refinesUsualNames: true,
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

/** What verl's trainer writes to `rollout_data_dir` and `validation_data_dir`. */
export const verlRollouts: Layout = {
  refinesUsualNames: true,
  recognises: (columns) => columns.has("input", "output", "score", "step"),
  map: (columns) => ({
    prompt: "input",
    completion: "output",
    reference: columns.find("gts") ?? columns.only("reference"),
    id: columns.among(["id", "uid", "request_id"])[0],
    metadata: columns.gather("data_source", "step"),
    completion_metadata: columns.gather("score"),
  }),
};
