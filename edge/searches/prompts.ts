// Stores the prompts that a search is given, in blobs that its steps can read one at a time.

import { RequestError } from "../../shared/errors.ts";
import { formatBytes, formatCount, LIMITS } from "../../shared/limits.ts";
import { SEARCH_LIMITS } from "../../shared/schemas/search-policies.ts";
import type { SearchPrompt } from "../../shared/schemas/search-requests.ts";
import type { AccountContext } from "../account/context.ts";
import type { DatasetRecord } from "../datasets/dataset-records.ts";
import { datasetToScore } from "../datasets/ready.ts";
import { fileBlobs, searchBlobs } from "../jobs/blob-names.ts";
import type { Place, PromptShard, StoredPrompt } from "./stored.ts";

const SHARD = { completions: 4096, bytes: 256 * 1024 };

export const promptsBlob = (shard: number | ""): string => `prompts/${shard}`;

export interface StoredPrompts {
  shards: PromptShard[];
  warnings: string[];
}

export function promptPlaces(shards: PromptShard[]): Place[] {
  return shards.flatMap(({ sizes }, shard) => sizes.map((_, item): Place => [promptsBlob(shard), item, 0]));
}

export async function storePrompts(
  id: string,
  given: SearchPrompt[],
  { searches }: AccountContext,
): Promise<StoredPrompts> {
  const blobs: StoredPrompt[][] = [];
  let characters = Infinity;
  for (const { candidates, ...fields } of given) {
    const prompt = { ...fields, completions: candidates ?? [] };
    const own = given.length > 1 ? JSON.stringify(prompt).length : 0;
    characters += own;
    if (characters > SHARD.bytes) {
      blobs.push([]);
      characters = own;
    }
    blobs.at(-1)?.push(prompt);
  }
  const shards = blobs.map(async (items, shard) => ({
    bytes: await searches.texts.write(id, promptsBlob(shard), items),
    sizes: items.map(({ completions }) => completions.length),
  }));
  return { shards: await Promise.all(shards), warnings: [] };
}

export async function searchableDataset(id: string, context: AccountContext): Promise<DatasetRecord> {
  const dataset = await datasetToScore(id, context);
  if (dataset.bytes <= LIMITS.searchedDatasetBytes) return dataset;
  const message = `A search takes a dataset of up to ${formatBytes(LIMITS.searchedDatasetBytes)}. Split it.`;
  throw new RequestError("limit_exceeded", message, "dataset");
}

/** A worker groups the rows, as it does for a batch. */
export async function copyDataset(
  id: string,
  dataset: DatasetRecord,
  group_by: string | null,
  { datasets, files, signal }: AccountContext,
): Promise<StoredPrompts> {
  const to = { groups: searchBlobs(id) + promptsBlob(""), placement: `${searchBlobs(id)}placement/` };
  const planned = await files.call(
    {
      ...{ type: "plan", files: await datasets.files(dataset.id, dataset.files), mapping: dataset.given_mapping },
      ...{ rows: dataset.rows, shard: SHARD, to, lists_groups: true },
      grouping: { group_by, has_advantage: false, is_scored_whole: true, reads_metadata: true },
    },
    { reads: [fileBlobs(dataset.id)], writes: Object.values(to) },
    signal,
  );
  if (planned.groups.count > SEARCH_LIMITS.prompts) {
    const counts = `${formatCount(planned.groups.count)} prompts, and a search takes ${formatCount(SEARCH_LIMITS.prompts)}`;
    throw new RequestError("limit_exceeded", `The dataset has ${counts}. Split it, or set group_by.`, "dataset");
  }
  const skipped =
    dataset.bad_rows > 0 ? [`The dataset's bad rows are left out: ${formatCount(dataset.bad_rows)}.`] : [];
  const shards = planned.shards.map(({ bytes, sizes = [] }) => ({ bytes, sizes }));
  return { shards, warnings: [...planned.warnings, ...skipped] };
}
