import type { Command } from "commander";
import { hasEnded } from "../../shared/schemas/batches.ts";
import { type Connection, withConnection } from "../batches/connection.ts";
import { type JobKind, NOUNS } from "../batches/kinds.ts";
import { STANDS_STILL } from "../batches/watch.ts";
import type { Batch } from "../client/index.ts";
import type { JobsClient } from "../client/jobs.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { say } from "../terminal/say.ts";
import { amount } from "./amounts.ts";
import { subcommandsOf } from "./arguments.ts";

interface Flags {
  data: string;
  json?: boolean;
  maxCost?: number;
}

interface Controlled<Job extends Batch> {
  kind: JobKind;
  jobs(connection: Connection): JobsClient<never, Job, unknown>;
  columns: Columns<Job>;
  attachFlags: string;
}

/** Adds pause, resume, cancel, retry and delete. */
export function addJobControls<Job extends Batch>(
  parent: Command,
  { kind, jobs, columns, attachFlags }: Controlled<Job>,
  signal: AbortSignal,
): void {
  const add = subcommandsOf(parent);
  const steer = (action: "pause" | "resume" | "cancel" | "retry", description: string): Command =>
    add(`${action} <id>`, description)
      .option("--json", "print JSON")
      .action((id: string, { data, json, maxCost }: Flags) =>
        withConnection(data, signal, async (connection) => {
          const job = await (action === "resume"
            ? jobs(connection).resume(id, { max_cost_micros: maxCost }, { signal })
            : jobs(connection)[action](id, { signal }));
          printRecords([job], columns, json);
          if (hasEnded(job) || job.status === "paused") return;
          if (connection.isEmbedded) say(STANDS_STILL);
          say(`For its results: ${connection.command(`${kind} attach ${job.id}${attachFlags}`)}`);
        }),
      );

  steer("pause", "stop scoring, until it is resumed");
  steer("resume", `go on with a paused ${NOUNS[kind]}`).option(
    "--max-cost <amount>",
    "a new cap on its whole cost, in whole units",
    amount,
  );
  steer("cancel", "end it, keeping what has finished");
  steer("retry", "score the rows that failed again");
  add("delete <ids...>", `delete ${kind} and their results`).action((ids: string[], { data }: Flags) =>
    withConnection(data, signal, async (connection) => {
      for (const id of ids) say(`Deleted ${(await jobs(connection).delete(id, { signal })).id}.`);
    }),
  );
}
