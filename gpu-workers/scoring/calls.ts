import { RequestError } from "../../shared/errors.ts";
import type { Answers, Call, ResolveCall, ScoreCall } from "../../shared/worker-protocol.ts";
import type { Engine } from "../engine/engine.ts";
import { type ModelStore, modelChanged } from "./model-store.ts";
import { scoreGroups } from "./score-groups.ts";
import { settingsOf } from "./settings.ts";

export interface Services {
  models: ModelStore;
  engine: Engine;
}

export async function answerCall(call: Call, services: Services, signal: AbortSignal): Promise<Answers[Call["type"]]> {
  try {
    return await (call.type === "score" ? score(call, services, signal) : resolve(call, services, signal));
  } catch (error) {
    if (!(error instanceof RequestError) || error.code !== "model_unsupported") throw error;
    throw new RequestError(error.code, `${call.source.name} cannot be run faithfully: ${error.message}.`);
  }
}

async function resolve(
  call: ResolveCall,
  { models, engine }: Services,
  signal: AbortSignal,
): Promise<Answers["resolve"]> {
  const model = await models.latest(call.source, call.accept_cached);
  // Some faults show only when the runtime loads the graph, and a model is recorded only once it has loaded.
  const probe = { tokens: new Int32Array(1), types: new Int32Array(1), reads: [0], promptKey: "" };
  await engine.run(model.engineModel, "", [probe], signal);
  const { architecture, labels } = model.config;
  return { revision: model.revision, digest: model.digest, architecture, max_tokens: model.maxTokens, labels };
}

async function score(call: ScoreCall, { models, engine }: Services, signal: AbortSignal): Promise<Answers["score"]> {
  const { name } = call.source;
  const model = await models.pinned(call);
  const settings = settingsOf(name, call.scorer, model);
  if (call.expect_fingerprint !== undefined && call.expect_fingerprint !== settings.fingerprint) {
    const message =
      `The scorer's fingerprint is ${settings.fingerprint}, so its weights or options are not those expected. ` +
      "Restore them, or expect the new fingerprint.";
    throw new RequestError("fingerprint_mismatch", message, "expect_fingerprint");
  }
  const answer = await scoreGroups(call, model, settings, engine, signal);
  if (!(await model.isUnchanged())) throw modelChanged(name);
  return answer;
}
