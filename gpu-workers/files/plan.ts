import type { PlacedGroup } from "../../shared/batches/placement.ts";
import { RequestError } from "../../shared/errors.ts";
import type { FileAnswers, PlanCall, PlannedShard } from "../../shared/file-protocol.ts";
import { formatBytes, formatCount, LIMITS, MIB } from "../../shared/limits.ts";
import type { GroupSizes } from "../../shared/schemas/batches.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Blobs } from "./blobs.ts";
import type { Bundle } from "./bundle.ts";
import { bundlesOf } from "./bundles.ts";
import { rowsToScore } from "./evaluation/task-rows.ts";
import { GroupSample } from "./group-sample.ts";
import { adjacentGroups, groupsByValue } from "./regroup.ts";
import { readStoredRows } from "./stored-rows.ts";

interface Shard {
  groups: Group[];
  placement: PlacedGroup[];
}

/** Each shard is a row in D1, so shards double in size after every so many, up to the largest. */
const SHARDS_A_DOUBLING = 4096;
const LARGEST = { completions: 4096, bytes: MIB };
const MAX_SHARDS = 65_536;
const MAX_BYTES = 2 * LIMITS.datasetBytes;

/** The same rows always give the same shards, and so the same bill. */
export async function plan(call: PlanCall, blobs: Blobs): Promise<FileAnswers["plan"]> {
  const { grouping, to, first_shard = 0, evaluation } = call;
  const alsoRead = grouping.group_by === null ? [] : [grouping.group_by];
  const warnings: string[] = [];
  const rows = evaluation
    ? rowsToScore({ ...call, ...evaluation }, blobs, { alsoRead, warn: (message) => warnings.push(message) })
    : readStoredRows(call, blobs, { alsoRead });
  const members = grouping.group_by === null ? adjacentGroups(rows) : groupsByValue(rows, grouping.group_by);
  const [sizes, sample] = [new SizeTally(), new GroupSample()];
  const shards: PlannedShard[] = [];
  let bytes = 0;
  let storing: Promise<unknown> | undefined;
  for await (const { groups, placement } of shardsOf(sizes.watch(bundlesOf(members, grouping)), call.shard)) {
    const [number, text] = [first_shard + shards.length, JSON.stringify(groups)];
    const indices = placement.flatMap((group) => group.rows.map(({ row }) => row));
    const [first_row, last_row] = [indices.reduce((a, b) => Math.min(a, b)), indices.reduce((a, b) => Math.max(a, b))];
    const listed = call.lists_groups && { sizes: groups.map(({ completions }) => completions.length) };
    const shardBytes = Buffer.byteLength(text);
    shards.push({ first_row, last_row, rows: indices.length, bytes: shardBytes, ...listed });
    bytes += shardBytes;
    if (bytes > MAX_BYTES || shards.length > MAX_SHARDS) {
      const limits = `${formatBytes(MAX_BYTES)} or ${formatCount(MAX_SHARDS)} shards`;
      throw new RequestError(
        "limit_exceeded",
        `Unpacked, the rows are over the limit of ${limits}. Split the dataset.`,
      );
    }
    if (!to) sample.offer(groups);
    else {
      // One shard is stored while the next is made.
      await storing;
      storing = Promise.all([
        blobs.put(to.groups + number, text),
        blobs.put(to.placement + number, JSON.stringify(placement)),
      ]);
      storing.catch(() => {});
    }
  }
  await storing;
  // The end of a group that was cut can lie past rows of later shards.
  shards.reduceRight((later, shard) => {
    shard.first_row = Math.min(shard.first_row, later);
    return shard.first_row;
  }, Infinity);
  const planned = shards.reduce((sum, shard) => sum + shard.rows, 0);
  if (planned !== call.rows) {
    const counts = `${formatCount(planned)} rows, and had ${formatCount(call.rows)}`;
    throw new RequestError(
      "invalid_request",
      `The dataset now reads as ${counts}. Give it its mapping again.`,
      "dataset",
    );
  }
  const { groups, completions } = sizes;
  return {
    shards,
    groups,
    completions,
    warnings: [...warnings, ...aboutLoneGroups(groups, call)],
    sample: sample.groups,
  };
}

async function* shardsOf(bundles: AsyncIterable<Bundle>, first: PlanCall["shard"]): AsyncGenerator<Shard> {
  let shard: Shard = { groups: [], placement: [] };
  let [count, completions, bytes] = [0, 0, 0];
  for await (const bundle of bundles) {
    const scale = 2 ** Math.floor(count / SHARDS_A_DOUBLING);
    const weight = bundle.resultCount;
    const isFull =
      completions + weight > Math.min(scale * first.completions, LARGEST.completions) ||
      bytes + bundle.bytes > Math.min(scale * first.bytes, LARGEST.bytes);
    if (isFull && completions > 0) {
      yield shard;
      [shard, count, completions, bytes] = [{ groups: [], placement: [] }, count + 1, 0, 0];
    }
    shard.placement.push(bundle.placement(shard.groups.length));
    for (const group of bundle.groups) shard.groups.push(group);
    completions += weight;
    bytes += bundle.bytes;
  }
  if (completions > 0) yield shard;
}

class SizeTally {
  readonly groups: GroupSizes = { count: 0, sizes: {} };
  completions = 0;

  async *watch(bundles: AsyncIterable<Bundle>): AsyncGenerator<Bundle> {
    let open = { group: -1, size: 0 };
    for await (const bundle of bundles) {
      if (bundle.group !== open.group) {
        this.#count(open.size);
        open = { group: bundle.group, size: 0 };
      }
      open.size += bundle.completions;
      yield bundle;
    }
    this.#count(open.size);
  }

  #count(size: number): void {
    if (size === 0) return;
    this.completions += size;
    this.groups.count++;
    this.groups.sizes[size] = (this.groups.sizes[size] ?? 0) + 1;
  }
}

function aboutLoneGroups({ count, sizes }: GroupSizes, { grouping, evaluation }: PlanCall): string[] {
  const lone = sizes[1] ?? 0;
  if (lone === 0 || !(grouping.has_advantage || evaluation?.task.type === "best_of_n")) return [];
  const [effect, param] = evaluation
    ? ["which leaves nothing to choose", "task"]
    : ["whose advantage is 0", "advantage"];
  const remedy =
    grouping.group_by === null
      ? "Put rows that share a prompt next to each other, or name the column that they share as group_by."
      : "Check group_by.";
  const message = `In ${formatCount(lone)} of ${formatCount(count)} groups there is one completion, ${effect}. ${remedy}`;
  if (lone === count) throw new RequestError("invalid_request", message, param);
  return [message];
}
