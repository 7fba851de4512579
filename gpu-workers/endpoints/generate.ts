import { failedResult, ResultError } from "../../shared/errors.ts";
import { formatBytes, MIB } from "../../shared/limits.ts";
import { type Completion, messageSchema } from "../../shared/schemas/group.ts";
import type { Answers, GenerateCall } from "../../shared/worker-protocol.ts";
import type { EndpointCaller } from "./caller.ts";
import { type ChatReply, chat } from "./chat.ts";
import type { Endpoints } from "./endpoints.ts";
import { Jobs } from "./jobs.ts";
import { redactWithin } from "./redact.ts";

/** The edge has to hold a step's completions several times over. */
const MAX_COMPLETION_BYTES = MIB;
/** A local server's key is often a word such as EMPTY, and taking that out of a program would change its verdict. */
const LEAST_REDACTED_SECRET = 16;

/** Each completion is a call of its own, since not every server honours `n`. */
export async function generate(
  { endpoint, generator, wants_logprobs, prompts }: GenerateCall,
  endpoints: Endpoints,
  signal: AbortSignal,
): Promise<Answers["generate"]> {
  const { model, temperature, top_p, max_tokens, stop } = generator;
  const sampling = { model, temperature: temperature ?? 1, top_p, max_tokens, stop, logprobs: wants_logprobs || null };
  const jobs = new Jobs();
  const outcomes = prompts.map(({ prompt, tools, seeds }) => {
    const messages = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt;
    jobs.startGroup();
    return seeds.map((seed) =>
      jobs.add(async (caller) =>
        completionOf(await chat(caller, { messages, tools, ...sampling, seed }), wants_logprobs, caller),
      ),
    );
  });
  await endpoints.withCaller(endpoint, signal, (caller) => jobs.run(caller));
  const results = outcomes.map((own) =>
    own.map((outcome) => {
      const completion = outcome();
      return completion instanceof ResultError
        ? failedResult(completion)
        : { score: 0, error: null, details: { completion } };
    }),
  );
  return { results };
}

function completionOf(reply: ChatReply, wantsLogprobs: boolean, caller: EndpointCaller): Completion {
  const { text, tokens = [], finishReason, tokenCount = 0 } = reply;
  if (wantsLogprobs && text !== "" && tokens.length === 0) {
    throw caller.unreadable("has no logprobs, which a choice by surprisal needs");
  }
  const turn = messageSchema.safeParse({ role: "assistant", content: text, tool_calls: reply.message.tool_calls }).data;
  if (!turn) throw caller.unreadable("has tool_calls that are not a list of objects");
  const hasLogprobs = wantsLogprobs && tokens.length > 0 && tokens.every(({ logprob }) => logprob !== null);
  const completion = {
    ...(turn.tool_calls?.length ? { messages: [turn] } : { text }),
    ...(finishReason && { finish_reason: finishReason }),
    ...(tokenCount > 0 && { token_count: tokenCount }),
    ...(hasLogprobs && { metadata: { logprob: tokens.reduce((sum, { logprob }) => sum + (logprob as number), 0) } }),
  };
  if (Buffer.byteLength(JSON.stringify(completion)) > MAX_COMPLETION_BYTES) {
    throw caller.unreadable(`is over ${formatBytes(MAX_COMPLETION_BYTES)}; set the generator's max_tokens`);
  }
  const { secret = "" } = caller.endpoint;
  return redactWithin(completion, secret.length >= LEAST_REDACTED_SECRET ? secret : undefined) as Completion;
}
