import { RequestError } from "../../shared/errors.ts";
import { refuseOtherFingerprint } from "../../shared/fingerprint.ts";
import type { ModelSource } from "../../shared/model-name.ts";
import { purposeOf } from "../../shared/schemas/scorer.ts";
import type { Answers, Call, ResolveCall, ScoreCall } from "../../shared/worker-protocol.ts";
import type { Endpoints } from "../endpoints/endpoints.ts";
import { generate } from "../endpoints/generate.ts";
import { notify } from "../endpoints/notify.ts";
import { scoreByEndpoint } from "../endpoints/score-by-endpoint.ts";
import type { Engine } from "../engine/engine.ts";
import type { Turns } from "../fairness/turns.ts";
import type { FileProcesses } from "../files/file-processes.ts";
import type { TokenCounter } from "../text/token-counter.ts";
import type { Pool } from "../verifiers/pool/pool.ts";
import { verifyGroups } from "../verifiers/verify-groups.ts";
import { factsOf, inspect } from "./inspect.ts";
import { type ModelStore, modelChanged } from "./model-store.ts";
import { engineModelFor, type OpenModel } from "./open-model.ts";
import { preparedReading } from "./prepared-reading.ts";
import { optionRefusal, readingOf } from "./reading.ts";
import { type Scoring, scoreGroups } from "./score-groups.ts";
import { settingsOf } from "./settings.ts";

export interface Services {
  models: ModelStore;
  engine: Engine;
  pool: Pool;
  counter: TokenCounter;
  tokenizing: Turns;
  endpoints: Endpoints;
  files: FileProcesses;
}

/** A refusal that has been given its model's name. */
class NamedRefusal extends RequestError {}

export function answerCall(call: Call, services: Services, signal: AbortSignal): Promise<Answers[Call["type"]]> {
  if ("pass" in call) return services.files.answer(call, signal);
  if (call.type === "notify") return notify(call, services.endpoints, signal);
  if (call.type === "verify") return verifyGroups(call, services.pool, signal);
  if (call.type === "endpoint") return scoreByEndpoint(call, services.endpoints, signal);
  if (call.type === "generate") return generate(call, services.endpoints, signal);
  if (call.type === "count") return naming(call.source, services.counter.count(call, signal));
  if (call.type === "score") return naming(call.model.source, score(call, services, signal));
  if (call.type === "resolve") return naming(call.source, resolve(call, services, signal));
  return naming(
    call.source,
    services.models.inspected(call).then((model) => inspect(call, model, services.engine)),
  );
}

function naming<Answer>({ name }: ModelSource, work: Promise<Answer>): Promise<Answer> {
  return work.catch((error: unknown) => {
    if (!(error instanceof RequestError) || error.code !== "model_unsupported" || error instanceof NamedRefusal) {
      throw error;
    }
    throw new NamedRefusal(error.code, `${name} cannot be run faithfully: ${error.message}.`);
  });
}

async function resolve(
  call: ResolveCall,
  { models, engine }: Services,
  signal: AbortSignal,
): Promise<Answers["resolve"]> {
  const model = await models.latest(call);
  // A model is recorded only once it is known to work. Some faults show only in its layout, or when its graph loads.
  const { description } = model.format;
  if (call.purpose === "reward" || Object.keys(description).length > 0) {
    const hasLayout = model.text.template || description.steps;
    const scorer = { type: "model", model: model.name, format: hasLayout ? "chat" : "raw" } as const;
    const reading = await readingOf(scorer, model);
    if ((description.label ?? description.weights) != null) await settingsOf(scorer, reading, model);
  }
  const probe = { tokens: new Int32Array(1), types: new Int32Array(1), reads: [0], promptKey: "" };
  await engine.run(engineModelFor(model, call.purpose), "", [probe], signal);
  return factsOf(model);
}

async function score(
  call: ScoreCall,
  { models, engine, tokenizing }: Services,
  signal: AbortSignal,
): Promise<Answers["score"]> {
  const { scorer, reference_model: pinnedReference } = call;
  const model = await models.pinned(call.model, call.may_download);
  const reading = await (call.prepared ? preparedReading(scorer, model, call.prepared) : readingOf(scorer, model));
  const reference =
    pinnedReference && (await naming(pinnedReference.source, models.pinned(pinnedReference, call.may_download)));
  if (reference) refuseUnlike(reference, model, reading.options.max_tokens);
  const settings = await settingsOf(scorer, reading, model, reference);
  refuseOtherFingerprint(settings.fingerprint, call.expect_fingerprint);

  const used = reference ? [model, reference] : [model];
  const scoring: Scoring = {
    settings,
    layout: (group, completion) => tokenizing.during(call.account, signal, () => reading.layout(group, completion)),
    models: used.map((each) => engineModelFor(each, purposeOf(scorer), scorer.precision)),
    vocabularySize: Math.min(...used.map(({ vocabularySize }) => vocabularySize)),
  };
  const answer = await scoreGroups(call, scoring, engine, signal);
  for (const each of used) if (!(await each.isUnchanged())) throw modelChanged(each.name);
  return answer;
}

/** A reference model is given the policy's tokens. */
function refuseUnlike(reference: OpenModel, policy: OpenModel, maxTokens: number): void {
  const refuse = (problem: string): RequestError => optionRefusal(reference, "implicit.reference_model", problem);
  if (!reference.engineModels.likelihood) throw refuse("is not a language model, which a reference model must be.");
  if (reference.text.vocabularyHash !== policy.text.vocabularyHash) {
    throw refuse(`has another vocabulary than ${policy.name}. Name the model that the policy was trained from.`);
  }
  if (reference.maxTokens < maxTokens) {
    throw optionRefusal(
      reference,
      "max_tokens",
      `reads fewer tokens than its policy. Set max_tokens to ${reference.maxTokens}.`,
    );
  }
}
