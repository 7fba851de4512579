import { Command } from "commander";
import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import { hasEnded } from "../../shared/schemas/batches.ts";
import { MAX_MICROS } from "../../shared/schemas/ledger.ts";
import { attach, STANDS_STILL } from "../batches/attach.ts";
import { BATCH_COLUMNS, outcomeLines } from "../batches/batch-report.ts";
import { type Connection, openJournal, say, withConnection } from "../batches/connection.ts";
import { checkedOutput, writeResults } from "../batches/output.ts";
import { forget } from "../batches/start.ts";
import type { Batch } from "../client/index.ts";
import { formatPace } from "../terminal/progress.ts";
import { printRecords } from "../terminal/records.ts";
import { printable } from "../terminal/table.ts";
import { amount } from "./amounts.ts";
import { dataOption } from "./arguments.ts";
import { type OutputFlags, type PageFlags, withOutputOptions, withPageOptions } from "./batch-options.ts";

interface Flags extends OutputFlags, PageFlags {
  data: string;
  json?: boolean;
  follow?: boolean;
  maxCost?: number;
}

export function batchesCommand(signal: AbortSignal): Command {
  const batches = new Command("batches").description("watch, steer and delete batches, and get their results");
  const add = (usage: string, description: string): Command =>
    batches.command(usage).description(description).addOption(dataOption());
  const steer = (
    usage: string,
    description: string,
    change: (connection: Connection, id: string, flags: Flags) => Promise<Batch>,
  ): Command =>
    add(usage, description)
      .option("--json", "print JSON")
      .action((id: string, flags: Flags) =>
        withConnection(flags.data, signal, async (connection) => {
          const batch = await change(connection, id, flags);
          printRecords([batch], BATCH_COLUMNS, flags.json);
          if (hasEnded(batch) || batch.status === "paused") return;
          if (connection.isEmbedded) say(STANDS_STILL);
          say(`For its results: ${connection.command(`batches attach ${batch.id} --out FILE`)}`);
        }),
      );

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
  steer("pause <id>", "stop scoring, until it is resumed", ({ client }, id) => client.batches.pause(id, { signal }));
  steer("resume <id>", "go on with a paused batch", ({ client }, id, { maxCost }) =>
    client.batches.resume(id, { max_cost_micros: maxCost }, { signal }),
  ).option("--max-cost <amount>", "a new cap on its whole cost, in whole units", amount);
  steer("cancel <id>", "end a batch, keeping what has finished", ({ client }, id) =>
    client.batches.cancel(id, { signal }),
  );
  steer("retry <id>", "score the rows that failed again", ({ client }, id) => client.batches.retry(id, { signal }));
  add("delete <ids...>", "delete batches and their results").action((ids: string[], { data }: Flags) =>
    withConnection(data, signal, async ({ client }) => {
      for (const id of ids) say(`Deleted ${(await client.batches.delete(id, { signal })).id}.`);
    }),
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
