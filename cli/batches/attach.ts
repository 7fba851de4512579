import { isTransient } from "../../shared/errors.ts";
import type { Batch } from "../client/index.ts";
import { say } from "../terminal/say.ts";
import { shellWord } from "../terminal/wording.ts";
import { outcomeLines } from "./batch-report.ts";
import type { Connection } from "./connection.ts";
import { type Output, writeResults } from "./output.ts";
import { endedEarly, watchToEnd } from "./watch.ts";

/** Shows a batch's progress, and then writes its results and its summary. It throws unless the batch completes. */
export async function attach(connection: Connection, id: string, output: Output): Promise<Batch> {
  const { client, command } = connection;
  const batch = await watchToEnd(connection, client.batches, { kind: "batches", id, attachFlags: flagsOf(output) });
  const { status, progress, summary } = batch;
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
  if (summary?.errors.some(isTransient)) {
    say(`To score the failed rows again: ${command(`batches retry ${id}`)}`);
  }
  if (!isWhole) throw endedEarly(batch);
  if (summary?.errors.some(({ code }) => code === "invalid_row")) process.exitCode = 1;
  return batch;
}

export function flagsOf({ path, join }: Output): string {
  return `${path === undefined ? "" : ` --out ${shellWord(path)}`}${join ? " --join" : ""}`;
}
