import { z } from "zod";
import { jsonIn } from "../../shared/json.ts";
import type { EndpointCaller } from "./caller.ts";

export type ChatPart = { type: "text"; text: string } | { type: "image_url"; image_url: unknown };

export interface ChatRequest {
  messages: { role: string; content?: unknown }[];
  /** Any other field of the protocol. One that is null or undefined is not sent. */
  [field: string]: unknown;
}

// Python's servers write the log of 0 as -Infinity, which is read as null.
const tokenSchema = z.object({ token: z.string(), logprob: z.number().nullable() });

const choiceSchema = z.object({
  message: z.looseObject({
    content: z.union([z.string(), z.array(z.object({ type: z.string(), text: z.string().nullish() }))]).nullish(),
    refusal: z.string().nullish(),
  }),
  finish_reason: z.string().nullish(),
  logprobs: z
    .object({ content: z.array(tokenSchema.extend({ top_logprobs: z.array(tokenSchema).nullish() })).nullish() })
    .nullish(),
});

const replySchema = z.object({
  choices: z.tuple([choiceSchema], z.unknown()),
  usage: z.object({ completion_tokens: z.int() }).nullish().catch(undefined),
});

type Choice = z.infer<typeof choiceSchema>;
export type ChatToken = NonNullable<NonNullable<Choice["logprobs"]>["content"]>[number];

export interface ChatReply {
  message: Choice["message"];
  /** Without reasoning that the server has set apart. */
  text: string;
  finishReason: string | undefined;
  tokens: ChatToken[] | undefined;
  tokenCount: number | undefined;
}

/** A bare host is taken to serve the API at /v1, as vLLM, SGLang and llama.cpp do. */
export function chatUrl(registered: string): URL {
  const url = new URL(registered);
  const base = url.pathname.replace(/\/$/, "") || "/v1";
  url.pathname = base.endsWith("/chat/completions") ? base : `${base}/chat/completions`;
  return url;
}

/** One OpenAI chat completion. Throws a ResultError when there is none. */
export async function chat(caller: EndpointCaller, request: ChatRequest): Promise<ChatReply> {
  const { url, secret, model } = caller.endpoint;
  const fields = Object.entries({ ...request, model: request.model ?? model }).filter(([, value]) => value != null);
  const body = await caller.post({
    url: chatUrl(url),
    json: Object.fromEntries(fields),
    headers: () => ({ ...(secret && { authorization: `Bearer ${secret}` }) }),
  });
  const json = jsonIn(body);
  const reply = replySchema.safeParse(json).data;
  if (!reply) throw caller.unreadable("is not a chat completion", JSON.stringify(json) ?? body);
  const [{ message, finish_reason, logprobs }] = reply.choices;
  const parts = typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
  return {
    message,
    text: (parts ?? []).map(({ type, text }) => (type === "text" ? text : "")).join(""),
    finishReason: finish_reason ?? undefined,
    tokens: logprobs?.content ?? undefined,
    tokenCount: reply.usage?.completion_tokens,
  };
}
