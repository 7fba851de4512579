import { structured } from "../cells.ts";
import { isCells } from "../table.ts";
import type { Layout } from "./layout.ts";

export const tauBench: Layout = {
  recognises: (columns) => columns.has("task_id", "traj"),
  map: (columns) => ({
    // The simulated user opens each trial of a task in other words, so trials share no prompt.
    prompt: "",
    completion: "traj",
    reference: columns.has("info") ? "info.task.actions" : undefined,
    id: "task_id",
    completion_metadata: columns.gather("reward", "trial"),
  }),
  reshape: ({ completions, reference, ...rest }) => ({
    ...rest,
    completions: completions.map((each) => structured(each, "traj")),
    reference: Array.isArray(reference) ? reference.map(asCall) : reference,
  }),
};

function asCall(action: unknown): unknown {
  return isCells(action) && "kwargs" in action ? { name: action.name, arguments: action.kwargs } : action;
}
