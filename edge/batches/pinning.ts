import { RequestError } from "../../shared/errors.ts";
import { checkerOf, refuseTooLarge, timesScored } from "../../shared/evaluations/tasks.ts";
import type { TaskReading } from "../../shared/file-protocol.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import type { BatchRequest } from "../../shared/schemas/batches.ts";
import type { Scorer, ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { AccountContext } from "../account/context.ts";
import { datasetToScore } from "../datasets/ready.ts";
import type { BatchPins, Pass } from "../db/job-tables.ts";
import type { ModelPins } from "../scoring/model.ts";
import { prepare } from "../scoring/score.ts";
import { shardSizeFor } from "./planning.ts";

/** What makes a batch an evaluation. */
export interface Evaluating extends TaskReading {
  compare: Scorer[];
}

interface Prepared extends Awaited<ReturnType<typeof prepare>> {
  pass: Pass;
  settings: ScorerInfo;
}

const READING_GROUP_METADATA = ["recipe", "switch", "judge", "rubric", "remote"] as const;

/** Looks up all that a batch names, and fixes it as it is now. */
export async function pin(request: BatchRequest, evaluating: Evaluating | undefined, context: AccountContext) {
  const { advantage, params, group_by = null } = request;
  const { task = null, compare = [], completion_metadata } = evaluating ?? {};
  const dataset = await datasetToScore(request.dataset, context);
  if (task) refuseTooLarge(task, dataset.completions + dataset.bad_rows, 1 + compare.length);
  if (dataset.completions > LIMITS.batchCompletions) {
    const message = `A batch can have ${formatCount(LIMITS.batchCompletions)} completions. Split the dataset.`;
    throw new RequestError("limit_exceeded", message, "dataset");
  }
  const models: ModelPins = {};

  /** `times` is how often it scores each completion. */
  async function prepared(scorer: Scorer, times: number, fingerprint?: string | null): Promise<Prepared> {
    const asked = { scorer, advantage, params, groups: [] };
    const { plan, work } = await prepare(asked, { ...context, modelPins: models });
    plan.checkParams?.(work.params);
    if (times > 1 && plan.needsWholeGroups) {
      const message =
        "This scorer compares a completion with its group, which an audit's altered completions would change. " +
        "Audit its components one by one.";
      throw new RequestError("invalid_request", message, "scorer");
    }
    const settings = (await plan.run([], work, fingerprint ?? undefined)).scorer;
    const reads_metadata = READING_GROUP_METADATA.some((type) => plan.types.has(type));
    const pass: Pass = {
      request: { scorer: plan.definition, params },
      grouping: { group_by, has_advantage: !!advantage, is_scored_whole: plan.needsWholeGroups, reads_metadata },
      shard: shardSizeFor(plan.types, times * dataset.completions),
    };
    return { plan, work, settings, pass };
  }

  const [times, checker] = task ? [timesScored(task), checkerOf(task)] : [1];
  const first = await prepared(request.scorer, times, request.expect_fingerprint);
  const rest: Prepared[] = [];
  for (const [index, scorer] of compare.entries()) {
    rest.push(await prepared(scorer, times).catch(refusedAt(`compare[${index}]`)));
  }
  if (checker) rest.push(await prepared(checker, 1).catch(refusedAt("task.checker")));
  const pins: BatchPins = {
    ...{ ...first.pass, models, mapping: dataset.given_mapping, files: dataset.files },
    ...(task && { others: rest.map(({ pass, settings }) => ({ ...pass, scorer: settings })), completion_metadata }),
  };
  const pinned = { dataset_id: dataset.id, rows: dataset.rows, pins, scorer: first.settings, task };
  return { dataset, pinned, passes: [first, ...rest] };
}

/** The planner takes any scorer for the request's `scorer`. */
function refusedAt(place: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof RequestError) || !error.param?.startsWith("scorer")) throw error;
    throw new RequestError(error.code, `In ${place}: ${error.message}`, place + error.param.slice("scorer".length));
  };
}
