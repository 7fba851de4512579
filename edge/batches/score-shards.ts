import { Allowance } from "../../shared/batches/allowance.ts";
import { nextRound } from "../../shared/batches/retry.ts";
import { RequestError } from "../../shared/errors.ts";
import { refuseUnfit } from "../../shared/evaluations/tasks.ts";
import type { ShardResults } from "../../shared/file-protocol.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { AccountParts } from "../account/context.ts";
import { jobContext } from "../account/job-context.ts";
import { randomId } from "../db/ids.ts";
import { written } from "../db/write.ts";
import { shardBlobs } from "../jobs/blob-names.ts";
import type { Stint } from "../jobs/job-runner.ts";
import { AlreadyWritten } from "../ledger/ledger.ts";
import { score } from "../scoring/score.ts";
import type { BatchRecord, ShardRecord } from "./batch-records.ts";
import { checkerPassOf, isChecker, passesOf } from "./planning.ts";

/** These keep a stint within an invocation's 1,000 queries and 30 s of CPU time. */
const SHARDS_A_STINT = 128;
const STINT_MS = 120_000;
/** One is scored while the next is read and the last is stored. */
const SHARDS_AT_ONCE = 3;
/** Short rows take less memory than their results. */
const RESULT_BYTES = 256;

/**
 * A stint's shards are of one pass, so that its time is one scorer's and models do not take turns in memory. But each
 * scorer first gets one shard, so that one which cannot do the task fails before the others are paid for. For the same
 * reason a checker then goes first.
 */
export async function nextShards(batch: BatchRecord, { batches }: AccountParts): Promise<ShardRecord[]> {
  const { id, pins } = batch;
  const openers = pins.others?.length ? await batches.pendingShards(id, 1, "openers") : [];
  if (openers.length > 0) return openers;
  const last = checkerPassOf(batch) === undefined ? [] : await batches.pendingShards(id, SHARDS_A_STINT, "last");
  if (isChecker(batch, last[0]?.pass)) return last.filter(({ pass }) => isChecker(batch, pass));
  const pending = await batches.pendingShards(id, SHARDS_A_STINT);
  return pending.filter(({ pass }) => pass === pending[0]?.pass);
}

/** Scores shards in order. After a failure no more are begun, and those under way finish. */
export async function scoreShards(
  batch: BatchRecord,
  shards: ShardRecord[],
  parts: AccountParts,
  { signal, progressed }: Stint,
): Promise<void> {
  const allowance = new Allowance((batch.max_cost_micros ?? Infinity) - batch.cost_micros);
  const [waiting, endsAt] = [shards.values(), Date.now() + STINT_MS];
  const failures: unknown[] = [];
  let lappedAt = Date.now();
  function lap(): number {
    const before = lappedAt;
    lappedAt = Date.now();
    return lappedAt - before;
  }
  async function takeTurns(): Promise<void> {
    while (failures.length === 0 && Date.now() < endsAt) {
      const { value: shard } = waiting.next();
      if (!shard) return;
      const controller = new AbortController();
      const stop = (): void => controller.abort(signal.reason);
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      await parts.bodies
        .withShard(Math.max(shard.bytes, RESULT_BYTES * shard.rows), controller.signal, () =>
          scoreShard(batch, shard, { allowance, lap }, parts, controller),
        )
        .then(progressed, (error: unknown) => failures.push(error));
      signal.removeEventListener("abort", stop);
    }
  }
  await Promise.all(Array.from({ length: SHARDS_AT_ONCE }, takeTurns));
  if (failures.length > 0) throw failures[0];
}

/**
 * Its results go to a blob of a new name. One commit then points the shard at that blob and enters its charge, under a
 * reference that the ledger takes only once.
 */
async function scoreShard(
  batch: BatchRecord,
  shard: ShardRecord,
  { allowance, lap }: { allowance: Allowance; lap(): number },
  parts: AccountParts,
  controller: AbortController,
): Promise<void> {
  const { env, batches } = parts;
  const [names, { models }] = [shardBlobs(batch), batch.pins];
  const { request, grouping, scorer } = passesOf(batch)[shard.pass] as ReturnType<typeof passesOf>[number];
  let [reservedMicros, spentMicros] = [0, 0];
  const context = await jobContext(parts, batch.key_id, batch.id, controller, {
    ...{ bodyBytes: shard.bytes, modelPins: models },
    job: {
      reference: `${batch.id}/${shard.number}/${shard.round}`,
      async reserve(mostMicros) {
        reservedMicros = await allowance.reserve(mostMicros);
        return reservedMicros;
      },
    },
  });
  const { transaction } = context;
  const attempt = randomId(`${shard.number}`, 6);
  try {
    const [groups, earlier] = await Promise.all([
      storedJson<Group[]>(env.BLOBS, names.groups + shard.number),
      shard.results === null ? undefined : storedJson<ShardResults>(env.BLOBS, names.results + shard.results),
    ]);
    const round = nextRound(groups, earlier, grouping.is_scored_whole);
    const answer = await score(
      { ...request, groups: round.groups, expect_fingerprint: scorer.fingerprint, count_cached: "within_group" },
      context,
    );
    const all = round.merged(answer.groups);
    const results = all.flatMap((group) => group.results);
    if (batch.task) refuseUnfit(batch.task, isChecker(batch, shard.pass), scorer.name, results);
    await written(env.BLOBS.put(names.results + attempt, JSON.stringify(all)), "the results");
    const failed = results.filter(({ score }) => score === null).length;
    // A commit that fails may still have landed, so it counts against the cap.
    spentMicros = answer.usage.cost_micros;
    transaction.add(
      batches.recordShard(shard, {
        results: attempt,
        scored: results.length - failed,
        failed,
        cost_micros: spentMicros,
        elapsed_ms: lap(),
      }),
    );
    await transaction.commit();
  } catch (error) {
    // Other parts of a recipe may still be running.
    controller.abort(error);
    if (!(error instanceof AlreadyWritten)) throw error;
  } finally {
    transaction.close();
    allowance.settle(reservedMicros, spentMicros);
  }
}

async function storedJson<Value>(bucket: R2Bucket, name: string): Promise<Value> {
  const blob = await bucket.get(name);
  if (blob) return blob.json();
  throw new RequestError("not_found", "A shard of the batch is no longer stored. Start a new batch.");
}
