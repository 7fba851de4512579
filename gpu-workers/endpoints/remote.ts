import { z } from "zod";
import { completionContent, fieldsOf } from "../../shared/conversation/turns.ts";
import { failedResult, ResultError } from "../../shared/errors.ts";
import { asText, jsonIn } from "../../shared/json.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { valueAt } from "../../shared/path.ts";
import type { RemoteScorer } from "../../shared/schemas/endpoint-scorers.ts";
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { EndpointCaller } from "./caller.ts";
import type { Finish, Jobs } from "./jobs.ts";
import { redactWithin } from "./redact.ts";
import { postSigned } from "./signed.ts";

const replySchema = z.object({
  score: z.number(),
  passed: z.boolean().nullish(),
  steps: z.array(z.number()).max(LIMITS.steps).nullish(),
  details: z.record(z.string(), z.unknown()).nullish(),
});

export function askRemote(group: Group, options: RemoteScorer["options"], jobs: Jobs): Finish {
  const outcomes = group.completions.map((completion) =>
    jobs.add(async (caller) =>
      read(await postSigned(caller, bodyOf(group, completion, options)), caller, jobs.allowance),
    ),
  );
  return () => ({
    results: outcomes.map((later) => later()).map((each) => (each instanceof ResultError ? failedResult(each) : each)),
    calls: outcomes.map(() => 1),
  });
}

/** Every field is always there, so that a verifier needs no tests for absence. */
function bodyOf(group: Group, completion: Completion, options: RemoteScorer["options"]): object {
  const own = fieldsOf(completion);
  return {
    prompt: group.prompt,
    completion: completionContent(completion),
    reference: group.reference ?? null,
    tools: group.tools ?? [],
    metadata: group.metadata ?? {},
    completion_metadata: own.metadata ?? {},
    steps: own.steps ?? null,
    finish_reason: own.finish_reason ?? null,
    options: options ?? {},
  };
}

function read(body: string, caller: EndpointCaller, allowance: number): Result {
  const { name, secret } = caller.endpoint;
  const json = jsonIn(body);
  // A score beside an error is a placeholder.
  const error = valueAt(json, "error");
  if (error) {
    const said = caller.quote(asText(error));
    throw new ResultError("endpoint_failed", `The endpoint ${name} could not score it: ${said}`);
  }
  const reply = replySchema.safeParse(typeof json === "number" ? { score: json } : json).data;
  if (!reply) {
    throw caller.unreadable(
      "is not {score, passed?, steps?, details?} with a finite score",
      JSON.stringify(json) ?? body,
    );
  }
  const { score, passed, steps, details } = reply;
  const shown =
    JSON.stringify(details ?? {}).length > allowance
      ? { omitted: `The details had over ${formatCount(allowance)} characters.` }
      : (redactWithin(details ?? undefined, secret) as Result["details"]);
  return { score, error: null, passed: passed ?? undefined, steps: steps ?? undefined, details: shown };
}
