import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { Batch, WaitOptions } from "../client/index.ts";
import { formatPace, progressBar } from "../terminal/progress.ts";
import { say } from "../terminal/say.ts";
import type { Connection } from "./connection.ts";
import type { JobKind } from "./kinds.ts";

export const STANDS_STILL =
  'No server is running, so it goes on when this data folder is next opened, as by "rewardline serve".';

export interface Watched {
  kind: JobKind;
  id: string;
  /** Empty, or starting with a space. */
  attachFlags: string;
}

type Waits<Job> = { wait(id: string, options: WaitOptions<Job>): Promise<Job> };

/** Shows progress until the job has ended. If it pauses or the wait is broken off, it says how to go on, and throws. */
export async function watchToEnd<Job extends Batch>(
  connection: Connection,
  jobs: Waits<Job>,
  watched: Watched,
): Promise<Job> {
  const { kind, id } = watched;
  const job = await showingProgress(jobs, id, connection.signal).catch((error: unknown) => {
    if ((error as { code?: string }).code === "not_found") throw error;
    say(`${id} has not been cancelled.${connection.isEmbedded ? ` ${STANDS_STILL}` : ""}`);
    sayHowToAttach(connection, watched);
    throw error;
  });
  if (job.status !== "paused") return job;
  if (job.cost_micros > 0) say(`It has cost ${formatUnits(job.cost_micros)} so far.`);
  const isAtCap = job.error?.code === "max_cost_reached";
  say(`To go on: ${connection.command(`${kind} resume ${id}${isAtCap ? " --max-cost AMOUNT" : ""}`)}`);
  sayHowToAttach(connection, watched);
  throw new Error(`${id} is paused after ${rowsDone(job)}. ${job.error?.message ?? "It was paused by hand."}`);
}

/** For one that failed or was cancelled. */
export function endedEarly(job: Batch): Error {
  const { id, error } = job;
  return new Error(
    `${id} ${error ? "failed" : "was cancelled"} after ${rowsDone(job)}. ${error?.message ?? ""}`.trim(),
  );
}

export function sayHowToAttach({ command }: Connection, { kind, id, attachFlags }: Watched): void {
  say(`To reattach: ${command(`${kind} attach ${id}${attachFlags}`)}`);
  say(`To cancel: ${command(`${kind} cancel ${id}`)}`);
}

function rowsDone({ progress }: Batch): string {
  return `${formatCount(progress.rows_done)} of ${formatCount(progress.rows)} rows`;
}

async function showingProgress<Job extends Batch>(jobs: Waits<Job>, id: string, signal: AbortSignal): Promise<Job> {
  let bar: ReturnType<typeof progressBar> | undefined;
  const said = new Set<string>();
  try {
    return await jobs.wait(id, {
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
