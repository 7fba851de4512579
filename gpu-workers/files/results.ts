import { spansGroups } from "../../shared/advantages.ts";
import { linesOfShard, type PlacedGroup } from "../../shared/batches/placement.ts";
import { Summariser } from "../../shared/batches/summary.ts";
import type { FileAnswers, ShardResults, StoredResults, SummariseCall } from "../../shared/file-protocol.ts";
import type { ResultLine } from "../../shared/schemas/batches.ts";
import type { RowRange } from "../../shared/schemas/jobs.ts";
import type { Blobs } from "./blobs.ts";
import { sortable, sortedLines } from "./sorted-lines.ts";

const READ_AHEAD = 3;

async function* linesByShard(stored: StoredResults, blobs: Blobs): AsyncGenerator<ResultLine[]> {
  const reading: Promise<[PlacedGroup[], ShardResults | undefined]>[] = [];
  const next = async (): Promise<ResultLine[]> =>
    linesOfShard(...(await (reading.shift() as (typeof reading)[number])), stored);
  for (const [number, results] of stored.shards) {
    const both = Promise.all([
      blobs.json<PlacedGroup[]>(stored.prefixes.placement + number),
      results === null ? undefined : blobs.json<ShardResults>(stored.prefixes.results + results),
    ]);
    // It is awaited in its turn, and must not count as unhandled until then.
    both.catch(() => {});
    if (reading.push(both) > READ_AHEAD) yield await next();
  }
  while (reading.length > 0) yield await next();
}

async function* linesWithin(
  stored: StoredResults,
  { from = 0, limit = Infinity }: RowRange,
  blobs: Blobs,
): AsyncGenerator<ResultLine> {
  for await (const lines of linesByShard(stored, blobs)) {
    for (const line of lines) if (line.row >= from && line.row < from + limit) yield line;
  }
}

/** Lines of JSON, without their line feeds, in the order of the input. */
export async function* resultLines(stored: StoredResults, range: RowRange, blobs: Blobs): AsyncGenerator<string> {
  async function* wanted(keyOf: (row: number) => string): AsyncGenerator<string> {
    for await (const line of linesWithin(stored, range, blobs)) yield keyOf(line.row) + JSON.stringify(line);
  }
  if (!stored.is_scattered) return yield* wanted(() => "");
  for await (const line of sortedLines(wanted(sortable))) yield line.slice(sortable(0).length);
}

/** In the order of the input. */
export async function* allResults(stored: StoredResults, blobs: Blobs): AsyncGenerator<ResultLine> {
  if (!stored.is_scattered) return yield* linesWithin(stored, {}, blobs);
  for await (const line of resultLines(stored, {}, blobs)) yield JSON.parse(line);
}

export async function summarise(call: SummariseCall, blobs: Blobs): Promise<FileAnswers["summarise"]> {
  const summariser = new Summariser(call.scored);
  const advantage = spansGroups(call.advantage) ? call.advantage : null;
  for await (const lines of linesByShard({ ...call, advantage, spread: null }, blobs)) {
    for (const line of lines) summariser.add(line);
  }
  return { summary: summariser.finish(), spread: advantage && summariser.advantageSpread };
}
