// Reads a search's request, and refuses fields that do not fit together, since one that was ignored would mislead.
import { RequestError } from "../../shared/errors.ts";
import type { Scorer } from "../../shared/schemas/scorer.ts";
import { needsVerifier, type Policy } from "../../shared/schemas/search-policies.ts";
import type { Generator, SearchPrompt, SearchRequest } from "../../shared/schemas/search-requests.ts";
import type { Search } from "../../shared/schemas/searches.ts";
import { DEFAULT_POLICY } from "../../shared/search/run.ts";
import { refuseMissingLogprobs } from "./candidates.ts";

export interface Asked {
  /** Undefined for a dataset. */
  prompts: SearchPrompt[] | undefined;
  source: Search["source"];
  generator: Generator | null;
  verifier: Scorer | null;
  isVerifiedByCaller: boolean;
  policy: Policy;
}

type Field = keyof SearchRequest;

const OF_ONE_PROMPT = ["candidates", "reference", "ranker_reference", "tools", "metadata"] as const;
const OF_VERIFYING = ["pass_threshold", "passes", "choose"] as const;

export function refusal(param: string, problem: string): RequestError {
  return new RequestError("invalid_request", `${param}: ${problem}`, param);
}

export function readRequest(request: SearchRequest, isCharged: boolean): Asked {
  const refuseAny = (fields: readonly Field[], problem: string): void => {
    const given = fields.find((field) => request[field] != null);
    if (given) throw refusal(given, problem);
  };
  const { prompt, dataset, verifier = null, budget, prompt_budget } = request;
  if ([prompt, request.prompts, dataset].filter((form) => form != null).length !== 1) {
    throw refusal("prompt", "give exactly one of prompt, prompts and dataset.");
  }
  if (prompt == null) refuseAny(OF_ONE_PROMPT, "it goes with one prompt. Give it in each of prompts, or in the rows.");
  else refuseAny(["prompt_budget"], "it is for prompts or a dataset. Use budget.");
  if (dataset == null) refuseAny(["group_by"], "it is for a dataset.");
  const { candidates, reference, ranker_reference, tools, metadata } = request;
  const one = prompt == null ? undefined : [{ prompt, candidates, reference, ranker_reference, tools, metadata }];
  const prompts = request.prompts ?? one;

  const generator =
    typeof request.generator === "string" ? { endpoint: request.generator } : (request.generator ?? null);
  const source = generator ? "generator" : prompt != null && !candidates ? "caller" : "given";
  for (const [index, { candidates }] of (prompts ?? []).entries()) {
    const param = one ? "candidates" : `prompts[${index}].candidates`;
    if (candidates && generator) throw refusal(param, "give candidates or a generator, not both.");
    if (!candidates && source === "given") throw refusal(param, "give every prompt candidates, or name a generator.");
    if (candidates && (request.choose ?? "reward") !== "reward") refuseMissingLogprobs(candidates, param);
  }

  const isVerifiedByCaller = typeof verifier === "object" && verifier?.type === "caller";
  if (isVerifiedByCaller && !one) throw refusal("verifier", "the caller can verify for one prompt only.");
  const named = request.policy ?? (verifier ? DEFAULT_POLICY : "best_of_n");
  const policy = (typeof named === "string" ? { type: named } : named) as Policy;
  if (needsVerifier(policy) && !verifier) {
    throw refusal("verifier", `the policy ${policy.type} needs one. Without one, use best_of_n, majority or weighted.`);
  }
  if (!needsVerifier(policy)) refuseAny(["verifier", ...OF_VERIFYING], `the policy ${policy.type} verifies nothing.`);
  if (!request.ranker && (policy.type === "best_of_n" || policy.type === "weighted")) {
    throw refusal("ranker", `the policy ${policy.type} needs one. Without one, give a verifier, or use majority.`);
  }
  const { max_cost_micros, ...others } = budget ?? {};
  const bounds = [...Object.values(others), ...Object.values(prompt_budget ?? {}), isCharged ? max_cost_micros : null];
  const isBounded = bounds.some((most) => most != null);
  if (source !== "given" && needsVerifier(policy) && policy.type !== "fixed" && !isBounded) {
    const remedy =
      max_cost_micros == null
        ? "Set one, such as max_cost or max_draws"
        : "The operator is not charged, so add max_cost or max_draws";
    throw refusal("budget", `a prompt that cannot be solved would go on drawing. ${remedy}.`);
  }
  return {
    prompts,
    source,
    generator,
    verifier: isVerifiedByCaller ? null : (verifier as Scorer | null),
    isVerifiedByCaller,
    policy,
  };
}
