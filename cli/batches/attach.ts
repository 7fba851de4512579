import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { Batch } from "../client/index.ts";
import { formatPace, progressBar } from "../terminal/progress.ts";
import { outcomeLines } from "./batch-report.ts";
import { type Connection, say, shellWord } from "./connection.ts";
import { type Output, writeResults } from "./output.ts";

export const STANDS_STILL =
  'No server is running, so it goes on when this data folder is next opened, as by "rewardline serve".';

/** Shows a batch's progress, and then writes its results and its summary. It throws unless the batch completes. */
export async function attach(connection: Connection, id: string, output: Output): Promise<Batch> {
  const { command } = connection;
  const batch = await watch(connection, id).catch((error: unknown) => {
    if ((error as { code?: string }).code === "not_found") throw error;
    say(`${id} has not been cancelled.${connection.isEmbedded ? ` ${STANDS_STILL}` : ""}`);
    sayHowToAttach(connection, id, output);
    throw error;
  });
  const { status, error, progress, summary } = batch;
  const done = `${formatCount(progress.rows_done)} of ${formatCount(progress.rows)} rows`;
  if (status === "paused") {
    if (batch.cost_micros > 0) say(`It has cost ${formatUnits(batch.cost_micros)} so far.`);
    const isAtCap = error?.code === "max_cost_reached";
    say(`To go on: ${command(`batches resume ${id}${isAtCap ? " --max-cost AMOUNT" : ""}`)}`);
    sayHowToAttach(connection, id, output);
    throw new Error(`${id} is paused after ${done}. ${error?.message ?? "It was paused by hand."}`);
  }
  const isWhole = status === "completed";
  // Of a batch that stopped early, an object in a bucket would pass for the whole.
  if (isWhole || (progress.rows_done > 0 && output.format !== "s3")) {
    await writeResults(connection, batch, output, { isWhole }).catch((error: unknown) => {
      if ((error as { code?: string }).code !== "EPIPE")
        say(`The results are kept: ${command(`batches results ${id}`)}`);
      throw error;
    });
  }
  for (const line of outcomeLines(batch)) say(line);
  if (summary?.errors.some(({ fault }) => fault === "endpoint" || fault === "platform")) {
    say(`To score the failed rows again: ${command(`batches retry ${id}`)}`);
  }
  if (!isWhole)
    throw new Error(`${id} ${error ? "failed" : "was cancelled"} after ${done}. ${error?.message ?? ""}`.trim());
  if (summary?.errors.some(({ code }) => code === "invalid_row")) process.exitCode = 1;
  return batch;
}

export function sayHowToAttach({ command }: Connection, id: string, { path, join }: Output): void {
  const flags = `${path === undefined ? "" : ` --out ${shellWord(path)}`}${join ? " --join" : ""}`;
  say(`To reattach: ${command(`batches attach ${id}${flags}`)}`);
  say(`To cancel: ${command(`batches cancel ${id}`)}`);
}

async function watch({ client, signal }: Connection, id: string): Promise<Batch> {
  let bar: ReturnType<typeof progressBar> | undefined;
  const said = new Set<string>();
  try {
    return await client.batches.wait(id, {
      signal,
      onProgress({ warnings, progress: { rows, rows_done, rows_per_second, seconds_left } }) {
        for (const warning of warnings.filter((each) => !said.has(each))) {
          bar?.stop();
          bar = undefined;
          said.add(warning);
          say(`warning: ${warning}`);
        }
        bar ??= progressBar("Scoring", "rows", rows);
        bar.update(rows_done, { pace: formatPace(rows_per_second, "rows", seconds_left) });
      },
    });
  } finally {
    bar?.stop();
  }
}
