import { RequestError } from "../../shared/errors.ts";
import type { LayoutName } from "../../shared/schemas/mapping.ts";
import { type TaskName, type TaskOptions, taskOptionsSchema } from "../../shared/schemas/metrics.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { withConnection } from "../batches/connection.ts";
import { runJob } from "../batches/run-job.ts";
import { openSource } from "../batches/source.ts";
import type { Dataset } from "../client/index.ts";
import { checkReport, deliveryWords, type EvaluationFlags } from "../commands/evaluation-options.ts";
import { mappingOf } from "../commands/mapping-options.ts";
import { checkedScorers } from "../scoring/checked-scorers.ts";
import { attachEvaluation, checkDelivery } from "./deliver.ts";

/** A task's fields, each from the flag of its name. Without `type`, the dataset's layout says what it is. */
export type AskedTask = { type: TaskName | undefined } & Record<string, unknown>;

const TASKS_OF_LAYOUTS: Partial<Record<LayoutName, TaskName>> = {
  preference: "preference",
  rewardbench2: "preference",
  processbench: "steps",
  prmbench: "steps",
};

export async function runEvaluation(
  named: string,
  asked: AskedTask,
  flags: EvaluationFlags,
  signal: AbortSignal,
): Promise<void> {
  const { scorer, compare = [], params, webhook, labels, checker, subset, seed } = flags;
  function checkedTask(type: TaskName): TaskOptions {
    checkDelivery(flags, type, compare.length > 0);
    return taskOf({ ...asked, type, labels, checker, checker_threshold: flags.checkerThreshold, subset, seed });
  }
  if (asked.type) checkedTask(asked.type);
  refuseUndelivered(flags);
  if (!flags.detach && !flags.estimate) await checkReport(flags, named);
  const source = await openSource(named, mappingOf(flags), signal);

  await withConnection(flags.data, signal, async (connection) => {
    const [first, ...others] = await checkedScorers(connection, [scorer, ...compare, checker], params);
    const attachFlags = deliveryWords(flags);
    await runJob(connection, source, flags, {
      kind: "evaluations",
      fingerprints: others.map(({ fingerprint }) => fingerprint),
      request: (dataset) => ({
        ...{ dataset: dataset.id, scorer, compare, params, webhook, expect_fingerprint: first?.fingerprint },
        task: checkedTask(asked.type ?? usualTask(dataset)),
        completion_metadata: flags.completionMetadata,
        group_by: flags.groupBy,
        max_cost_micros: flags.maxCost,
      }),
      attachFlags,
      deliver: (id) => attachEvaluation(connection, id, flags, attachFlags),
    });
  });
}

/** A threshold that nothing checks would pass. */
function refuseUndelivered(flags: EvaluationFlags): void {
  const leaving = flags.detach ? "--detach" : flags.estimate ? "--estimate" : undefined;
  const [flag] = deliveryWords({ ...flags, report: flags.report || undefined })
    .trim()
    .split(" ");
  if (!leaving || !flag) return;
  const remedy = flags.detach ? 'Give it to "rewardline evaluations attach".' : "Leave one out.";
  throw new Error(`With ${leaving} there are no figures for ${flag}. ${remedy}`);
}

function usualTask({ mapping }: Dataset): TaskName {
  const task = mapping?.layout && TASKS_OF_LAYOUTS[mapping.layout];
  if (task) return task;
  throw new Error("These rows could serve several tasks. Give --task best_of_n, labels, outputs, preference or steps.");
}

function taskOf(asked: AskedTask): TaskOptions {
  const given = Object.entries(asked).filter(([, value]) => value !== undefined);
  const flagOf = (field: string): string => `--${field.replaceAll("_", "-")}`;
  const fields = taskOptionsSchema.options.find(({ shape }) => shape.type.value === asked.type)?.shape ?? {};
  const [stray] = given.find(([field]) => !(field in fields)) ?? [];
  if (stray) throw new Error(`${flagOf(stray)} does not apply to the task ${asked.type}. Leave it out.`);
  try {
    return validate(taskOptionsSchema, Object.fromEntries(given));
  } catch (error) {
    throw error instanceof RequestError ? new Error(error.message.replace(/^\w+/, flagOf)) : error;
  }
}
