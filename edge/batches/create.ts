import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS, MIB } from "../../shared/limits.ts";
import { roundedUp } from "../../shared/money/pricing.ts";
import type { BatchEstimate, BatchRequest } from "../../shared/schemas/batches.ts";
import { COUNTED, type Counts } from "../../shared/schemas/counts.ts";
import { countCompletions } from "../../shared/schemas/group.ts";
import type { AccountContext } from "../account/context.ts";
import { randomId } from "../db/ids.ts";
import { refuseWithoutCredit } from "../scoring/meter.ts";
import { type BatchRecord, ID_PREFIXES, kindOf } from "./batch-records.ts";
import { type Evaluating, pin } from "./pinning.ts";
import { planRows } from "./planning.ts";
import { openWebhook } from "./webhook.ts";

/** A dataset up to this size is grouped before the answer too, so that a mistake is a refusal and not a failed batch. */
const REHEARSED_BYTES = 8 * MIB;
const REHEARSAL = { to: undefined };

export async function createBatch(
  request: BatchRequest,
  context: AccountContext,
  evaluating?: Evaluating,
): Promise<Omit<BatchRecord, "sequence">> {
  const { batches, buckets, jobs, transaction, caller } = context;
  const { group_by = null, advantage = null, max_cost_micros = null, output = null, webhook = null } = request;
  await batches.refuseTooMany();
  if (output !== null) await buckets.open(output, "output");
  if (webhook !== null) await openWebhook(webhook, context);
  const { dataset, pinned, passes } = await pin(request, evaluating, context);
  if (JSON.stringify(pinned).length > LIMITS.savedScorerCharacters) {
    const message = `The ${kindOf(pinned)}'s scorers and params can have ${formatCount(LIMITS.savedScorerCharacters)} characters. Shorten them.`;
    throw new RequestError("limit_exceeded", message, "scorer");
  }
  const mayBeRefused = group_by !== null || advantage !== null || evaluating !== undefined;
  const isRehearsed = mayBeRefused && dataset.bytes <= REHEARSED_BYTES;
  const rehearsed = isRehearsed ? await planRows(pinned, 0, REHEARSAL, context, context.signal) : undefined;
  const plans = passes.map(({ plan }) => plan);
  await refuseWithoutCredit(
    plans.some((plan) => plan.hasPrice()),
    context,
  );
  const record: Omit<BatchRecord, "sequence"> = {
    ...{ id: randomId(ID_PREFIXES[kindOf(pinned)]), account_id: caller.account, key_id: caller.keyId },
    ...{ status: "queued", due_at: Date.now(), created_at: new Date().toISOString() },
    ...{ ...pinned, group_by, advantage, max_cost_micros, output, webhook },
    ...{ rows_done: 0, scored: 0, failed: 0, cost_micros: 0, paced_at: null, paced_rows: 0 },
    ...{ warnings: rehearsed?.warnings ?? [], error: null, notice: null, groups: null },
    ...{ summary: null, spread: null, measured: null, copied_bytes: 0, ended_at: null },
  };
  transaction.add(batches.insert(record));
  await jobs.wakeAfter(transaction, record.id);
  return record;
}

/** An evaluation's is the sum over its scorers, with the first one's groups. */
export async function estimateBatch(
  request: BatchRequest,
  context: AccountContext,
  evaluating?: Evaluating,
): Promise<BatchEstimate> {
  const { pinned, passes } = await pin(request, evaluating, context);
  const estimates: BatchEstimate[] = [];
  for (const [pass, { plan, work }] of passes.entries()) {
    const { shards, sample, ...planned } = await planRows(pinned, pass, REHEARSAL, context, context.signal);
    const sampled = countCompletions(sample);
    const scaled = (amount: bigint): bigint => (amount * BigInt(planned.completions)) / BigInt(sampled || 1);
    const use = await plan.quote(sample, work);
    const mostPicos = sample.reduce((sum, group) => sum + plan.mostPicos(group), 0n);
    // Each shard's charge is rounded up.
    const max_cost_micros = roundedUp(scaled(mostPicos)) + (mostPicos > 0n ? shards.length - 1 : 0);
    estimates.push({
      cost_micros: Math.min(roundedUp(scaled(use.picos)), max_cost_micros),
      max_cost_micros,
      usage: Object.fromEntries(COUNTED.map((item) => [item, Number(scaled(BigInt(use[item])))])) as Counts,
      ...{ rows: pinned.rows, ...planned, is_sampled: sampled < planned.completions },
    });
  }
  const total = (of: (estimate: BatchEstimate) => number): number => estimates.reduce((sum, each) => sum + of(each), 0);
  return {
    ...(estimates[0] as BatchEstimate),
    cost_micros: total(({ cost_micros }) => cost_micros),
    max_cost_micros: total(({ max_cost_micros }) => max_cost_micros),
    usage: Object.fromEntries(COUNTED.map((item) => [item, total(({ usage }) => usage[item])])) as Counts,
    completions: total(({ completions }) => completions),
    is_sampled: estimates.some(({ is_sampled }) => is_sampled),
  };
}
