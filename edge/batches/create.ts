import { RequestError } from "../../shared/errors.ts";
import type { FileAnswers } from "../../shared/file-protocol.ts";
import { formatCount, LIMITS, MIB } from "../../shared/limits.ts";
import { roundedUp } from "../../shared/money/pricing.ts";
import type { Batch, BatchEstimate, BatchRequest } from "../../shared/schemas/batches.ts";
import { COUNTED, type Counts } from "../../shared/schemas/counts.ts";
import { countCompletions } from "../../shared/schemas/group.ts";
import type { AccountContext } from "../account/context.ts";
import { readyDataset } from "../datasets/ready.ts";
import { randomId } from "../db/ids.ts";
import type { BatchPins } from "../db/job-tables.ts";
import { OPERATOR } from "../env.ts";
import type { ModelPins } from "../scoring/model.ts";
import { prepare } from "../scoring/score.ts";
import { BATCH_PREFIX } from "./batch-records.ts";
import { planRows, shardSizeFor } from "./planning.ts";
import { shownBatch } from "./shown-batch.ts";
import { openWebhook } from "./webhook.ts";

/** A dataset up to this size is grouped before the answer too, so that a mistake is a refusal and not a failed batch. */
const REHEARSED_BYTES = 8 * MIB;

/** Looks up all that a batch names, and fixes it as it is now. */
async function pin(request: BatchRequest, context: AccountContext) {
  const { scorer, advantage, params, expect_fingerprint, group_by = null } = request;
  const dataset = await readyDataset(request.dataset, "dataset", context);
  if (dataset.completions === 0) throw new RequestError("invalid_request", "dataset: it has no rows yet.", "dataset");
  if (dataset.completions > LIMITS.batchCompletions) {
    const message = `A batch can have ${formatCount(LIMITS.batchCompletions)} completions. Split the dataset.`;
    throw new RequestError("limit_exceeded", message, "dataset");
  }
  const models: ModelPins = {};
  const { plan, work } = await prepare(
    { scorer, advantage, params, groups: [] },
    { ...context, modelPins: models },
    true,
  );
  plan.checkParams?.(work.params);
  const settings = (await plan.run([], work, expect_fingerprint ?? undefined)).scorer;
  const reads_metadata = (["recipe", "switch", "judge", "rubric", "remote"] as const).some((type) =>
    plan.types.has(type),
  );
  const pins: BatchPins = {
    request: { scorer: plan.definition, params },
    ...{ models, mapping: dataset.given_mapping, files: dataset.files },
    grouping: { group_by, has_advantage: !!advantage, is_scored_whole: plan.needsWholeGroups, reads_metadata },
    shard: shardSizeFor(plan.types, dataset.completions),
  };
  const rehearse = (): Promise<FileAnswers["plan"]> =>
    planRows({ dataset_id: dataset.id, rows: dataset.rows, pins }, undefined, context, context.signal);
  return { dataset, pins, plan, work, settings, rehearse };
}

export async function createBatch(request: BatchRequest, context: AccountContext): Promise<Batch> {
  const { batches, buckets, jobs, transaction, caller, grant } = context;
  const { group_by = null, advantage = null, max_cost_micros = null, output = null, webhook = null } = request;
  await batches.refuseTooMany();
  if (output !== null) await buckets.open(output, "output");
  if (webhook !== null) await openWebhook(webhook, context);
  const { dataset, pins, plan, settings, rehearse } = await pin(request, context);
  if (JSON.stringify(pins).length + JSON.stringify(settings).length > LIMITS.savedScorerCharacters) {
    const message = `A batch's scorer and params can have ${formatCount(LIMITS.savedScorerCharacters)} characters. Shorten them.`;
    throw new RequestError("limit_exceeded", message, "scorer");
  }
  const mayBeRefused = group_by !== null || advantage !== null;
  const rehearsed = mayBeRefused && dataset.bytes <= REHEARSED_BYTES ? await rehearse() : undefined;
  if (caller.account !== OPERATOR && plan.mostPicos({ prompt: "", completions: [""] }) > 0n) {
    await transaction.hold({ spender: grant, mostMicros: 1, leastMicros: 1 });
  }
  const record: Parameters<typeof batches.insert>[0] = {
    ...{ id: randomId(BATCH_PREFIX), account_id: caller.account, key_id: caller.keyId, dataset_id: dataset.id },
    ...{ status: "queued", due_at: Date.now(), created_at: new Date().toISOString() },
    ...{ scorer: settings, pins, group_by, advantage, max_cost_micros, output, webhook },
    ...{ rows: dataset.rows, rows_done: 0, scored: 0, failed: 0, cost_micros: 0, paced_at: null, paced_rows: 0 },
    ...{ warnings: rehearsed?.warnings ?? [], error: null, notice: null, groups: null },
    ...{ summary: null, spread: null, copied_bytes: 0, ended_at: null },
  };
  transaction.add(batches.insert(record));
  await jobs.wakeAfter(transaction, record.id);
  return shownBatch(record);
}

export async function estimateBatch(request: BatchRequest, context: AccountContext): Promise<BatchEstimate> {
  const { dataset, plan, work, rehearse } = await pin(request, context);
  const { shards, groups, completions, warnings, sample } = await rehearse();
  const sampled = countCompletions(sample);
  const scaled = (amount: bigint): bigint => (amount * BigInt(completions)) / BigInt(sampled || 1);
  const use = await plan.quote(sample, work);
  const mostPicos = sample.reduce((sum, group) => sum + plan.mostPicos(group), 0n);
  // Each shard's charge is rounded up.
  const max_cost_micros = roundedUp(scaled(mostPicos)) + (mostPicos > 0n ? shards.length - 1 : 0);
  return {
    cost_micros: Math.min(roundedUp(scaled(use.picos)), max_cost_micros),
    max_cost_micros,
    usage: Object.fromEntries(COUNTED.map((item) => [item, Number(scaled(BigInt(use[item])))])) as Counts,
    ...{ rows: dataset.rows, completions, groups, warnings, is_sampled: sampled < completions },
  };
}
