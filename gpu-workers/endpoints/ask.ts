import { mean } from "../../shared/arithmetic.ts";
import { orError, ResultError } from "../../shared/errors.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { EndpointCaller } from "./caller.ts";
import { type ChatReply, chat } from "./chat.ts";
import type { Jobs, Later } from "./jobs.ts";
import { type Candidate, candidateOf, piecesOf, textOf } from "./material.ts";
import type { ChatOptions } from "./options.ts";
import { type Question, requestFor, tagOfQuestion } from "./prompts.ts";
import { type Reading, readProbability, readVerdict, type Verdict } from "./verdicts.ts";

const MAX_REASON_CHARACTERS = 2000;

export const CUT_OFF = "The completion ends inside its reasoning, so it has no answer.";

/** `value` is the mean of the samples, and `reason` that of the one nearest to it. */
export interface Finding {
  value: number;
  reason: string | undefined;
  /** When there are several. Null for one that failed. */
  samples: (number | null)[] | undefined;
  /** How many gave a verdict. */
  calls: number;
}

export function callsOf(finding: Finding | ResultError): number {
  return finding instanceof ResultError ? 0 : finding.calls;
}

export function candidatesOf({ prompt, completions }: Group, options: ChatOptions): (Candidate | ResultError)[] {
  return completions.map((completion) => orError(() => candidateOf(prompt, completion, options.reasoning === "keep")));
}

/** Each sample is a call of its own, since not every server takes `n`. */
export function ask(question: Question, options: ChatOptions, jobs: Jobs): Later<Finding> {
  async function sample(caller: EndpointCaller): Promise<Verdict> {
    const reply = await chat(caller, requestFor(question, options));
    const reading = read(reply, question, options);
    if ("problem" in reading) throw caller.unreadable(reading.problem, reply.message.refusal || reply.text);
    return { ...reading, reason: caller.quote(reading.reason, Math.min(MAX_REASON_CHARACTERS, jobs.allowance)) };
  }
  const asked = Array.from({ length: options.samples }, () => jobs.add(sample));
  return () => {
    const outcomes = asked.map((outcome) => outcome());
    const verdicts = outcomes.filter((outcome): outcome is Verdict => !(outcome instanceof ResultError));
    const failure = outcomes.find((outcome) => outcome instanceof ResultError);
    if (failure && verdicts.length < options.min_samples) return failure;
    const value = mean(verdicts.map((verdict) => verdict.value));
    const [nearest] = verdicts.sort((a, b) => Math.abs(a.value - value) - Math.abs(b.value - value));
    const samples = outcomes.map((outcome) => (outcome instanceof ResultError ? null : outcome.value));
    return {
      value,
      reason: nearest?.reason || undefined,
      samples: samples.length > 1 ? samples : undefined,
      calls: verdicts.length,
    };
  };
}

function read({ text, tokens, finishReason }: ChatReply, question: Question, options: ChatOptions): Reading {
  const cutOff = { problem: "was cut off. Raise max_tokens" };
  // With no text, the tokens are those of reasoning that the server has set apart.
  if (text.trim() === "") return finishReason === "length" ? cutOff : { problem: "is empty" };
  if (options.logprobs) return readProbability(tokens, text);
  // A rating of 10 that is cut short reads as 1.
  if (finishReason === "length") return cutOff;
  if (finishReason === "abort" || finishReason === "error") return { problem: "was broken off by its server" };
  if (finishReason === "content_filter") return { problem: "was stopped by a content filter" };
  const judged = (): string => textOf([...question.setting, ...question.candidates.flatMap(piecesOf)]);
  return readVerdict(text, question.choices, tagOfQuestion(question), judged);
}
