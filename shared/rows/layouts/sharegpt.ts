import { z } from "zod";
import type { Message } from "../../schemas/group.ts";
import { validate } from "../../schemas/validate.ts";
import { isMessages, structured } from "../cells.ts";
import { isCells } from "../table.ts";
import { optionalFields } from "./completions.ts";
import type { Layout } from "./layout.ts";

const ROLES = new Map([
  ["human", "user"],
  ["gpt", "assistant"],
  ["chatgpt", "assistant"],
  ["observation", "tool"],
  ["function_response", "tool"],
]);

const rowSchema = z.object({ conversations: z.array(z.object({ from: z.string(), value: z.string() })) });

export const shareGpt: Layout = {
  recognises: (columns) => columns.has("conversations"),
  optional: ["system"],
  map: (columns) => ({ system: columns.find("system"), completion: "conversations", ...optionalFields(columns) }),
  reshape: ({ completions, tools, ...rest }) => ({
    ...rest,
    completions: completions.map((each) => messagesOf(structured(each, "conversations"))),
    tools: Array.isArray(tools) ? tools.map(asFunction) : tools,
  }),
};

function messagesOf(conversations: unknown): Message[] {
  if (isMessages(conversations)) return conversations;
  return validate(rowSchema, { conversations }).conversations.map(({ from, value }) => {
    if (from !== "function_call") return { role: ROLES.get(from) ?? from, content: value };
    const calls = [structured(value, "function_call")].flat();
    return { role: "assistant", content: "", tool_calls: calls.map((call) => ({ type: "function", function: call })) };
  });
}

/** ShareGPT lists bare functions, and chat templates expect OpenAI's wrapper. */
function asFunction(tool: unknown): unknown {
  return isCells(tool) && !("function" in tool) ? { type: "function", function: tool } : tool;
}
