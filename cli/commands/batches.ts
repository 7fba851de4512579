import { Command } from "commander";
import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import { hasEnded } from "../../shared/schemas/batches.ts";
import { MAX_MICROS } from "../../shared/schemas/ledger.ts";
import { attach } from "../batches/attach.ts";
import { BATCH_COLUMNS, outcomeLines } from "../batches/batch-report.ts";
import { openJournal, withConnection } from "../batches/connection.ts";
import { checkedOutput, writeResults } from "../batches/output.ts";
import { forget } from "../batches/start.ts";
import type { Batch } from "../client/index.ts";
import { formatPace } from "../terminal/progress.ts";
import { printRecords } from "../terminal/records.ts";
import { say } from "../terminal/say.ts";
import { printable } from "../terminal/table.ts";
import { subcommandsOf } from "./arguments.ts";
import { type OutputFlags, type PageFlags, withOutputOptions, withPageOptions } from "./batch-options.ts";
import { addJobControls } from "./job-controls.ts";

interface Flags extends OutputFlags, PageFlags {
  data: string;
  json?: boolean;
  follow?: boolean;
}

export function batchesCommand(signal: AbortSignal): Command {
  const batches = new Command("batches").description("watch, steer and delete batches, and get their results");
  const add = subcommandsOf(batches);

  withPageOptions(add("list", "list the batches, the newest first"))
    .option("--json", "print JSON Lines")
    .action(async ({ data, json, limit, before }: Flags) => {
      const page = await withConnection(data, signal, ({ client }) => client.batches.list({ limit, before, signal }));
      if (page.batches.length === 0) say('No batches. Start one with "rewardline batch FILE --scorer SCORER".');
      else printRecords(page.batches, BATCH_COLUMNS, json);
      if (page.next !== null) say(`For older batches, give --before ${page.next}.`);
    });
  add("show <id>", "show a batch's progress, groups and summary")
    .option("--json", "print JSON")
    .action(async (id: string, { data, json }: Flags) => {
      const batch = await withConnection(data, signal, ({ client }) => client.batches.get(id, { signal }));
      printRecords([batch], BATCH_COLUMNS, json);
      if (!json) for (const line of detailLines(batch)) console.log(printable(line));
    });
  withOutputOptions(add("attach <id>", "show a batch's progress, and then write its results")).action(
    async (id: string, flags: Flags) => {
      const output = await checkedOutput(flags);
      await withConnection(flags.data, signal, async (connection) => {
        const { journal } = await openJournal(connection);
        await attach(connection, id, output);
        forget(journal, id);
      });
    },
  );
  withOutputOptions(add("results <id>", "write the results that a batch has now"))
    .option("--follow", "go on writing rows as they finish, until the batch ends")
    .action(async (id: string, flags: Flags) => {
      const output = await checkedOutput(flags);
      await withConnection(flags.data, signal, async (connection) => {
        const { client } = connection;
        const isToBucket = output.format === "s3";
        const first =
          flags.follow && isToBucket ? client.batches.wait(id, { signal }) : client.batches.get(id, { signal });
        const batch = await first;
        const isWhole = hasEnded(batch) || (!!flags.follow && !isToBucket);
        if (isWhole || !isToBucket) await writeResults(connection, batch, output, { isWhole, follow: flags.follow });
        if (!isWhole)
          throw new Error(`${id} is ${batch.status}, so its results are not whole. To wait for them, give --follow.`);
        const { status, error } = hasEnded(batch) ? batch : await client.batches.get(id, { signal });
        if (status === "cancelled" || status === "failed") {
          say(
            `warning: ${id} ${error ? "failed" : "was cancelled"}, and the rows that it did not reach are null. ${error?.message ?? ""}`,
          );
        }
      });
    });
  addJobControls(
    batches,
    { kind: "batches", jobs: ({ client }) => client.batches, columns: BATCH_COLUMNS, attachFlags: " --out FILE" },
    signal,
  );
  return batches;
}

function detailLines(batch: Batch): string[] {
  const { error, progress, warnings, max_cost_micros: cap, group_by, output } = batch;
  const pace = formatPace(progress.rows_per_second, "rows", progress.seconds_left);
  return [
    ...(error ? [error.message] : []),
    ...(pace ? [`${formatCount(progress.rows - progress.rows_done)} rows to go${pace}.`] : []),
    ...(cap !== null && cap < MAX_MICROS ? [`Its cap is ${formatUnits(cap)}.`] : []),
    ...(group_by === null ? [] : [`It is grouped by ${group_by}.`]),
    ...(output === null ? [] : [`Its results go to ${output}.`]),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...outcomeLines(batch),
  ];
}
