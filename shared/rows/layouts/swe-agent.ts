import type { Message } from "../../schemas/group.ts";
import { isMessages, structured, structuredIfJson } from "../cells.ts";
import type { Columns } from "../columns.ts";
import { isCells } from "../table.ts";
import type { Layout } from "./layout.ts";

/** A `.traj` document, as the row or under its `traj`. */
export const sweAgent: Layout = {
  recognises(columns) {
    const history = structuredIfJson(columns.example("history"));
    const namesAgent = isMessages(history) && history.some((message) => "agent" in message);
    return isWrapped(columns) || namesAgent || columns.has("history", "trajectory");
  },
  map: (columns) => ({
    completion: isWrapped(columns) ? "traj.history" : "history",
    id: columns.among(["id", "instance_id", "name"])[0],
  }),
  reshape(fields) {
    const history = structured(fields.completions[0], "history");
    if (!isMessages(history)) throw new Error("The history is not a list of messages.");
    // A demonstration has turns of the assistant that are not the policy's work.
    const start = history.findIndex(({ role, is_demo }) => role === "assistant" && !is_demo);
    if (start === -1) throw new Error("The history has no message from the assistant to score.");
    const turns = history.map(withoutBookkeeping);
    return { ...fields, prompt: fields.prompt ?? turns.slice(0, start), completions: [turns.slice(start)] };
  },
};

function isWrapped(columns: Columns): boolean {
  const traj = structuredIfJson(columns.example("traj"));
  return isCells(traj) && "history" in traj;
}

function withoutBookkeeping({ role, content, tool_calls, tool_call_ids }: Message): Message {
  const answered = Array.isArray(tool_call_ids) && { tool_call_id: tool_call_ids[0] };
  return { role, content, ...(tool_calls && { tool_calls }), ...answered };
}
