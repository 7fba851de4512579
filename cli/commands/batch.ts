import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Command, Option } from "commander";
import { advantageTypeSchema, scoreRequestSchema } from "../../shared/schemas/score.ts";
import { attach, STANDS_STILL, sayHowToAttach } from "../batches/attach.ts";
import { estimateLine, groupsLine } from "../batches/batch-report.ts";
import { type Connection, ifCode, openJournal, say, withConnection } from "../batches/connection.ts";
import { type Copy, importedCopy, readyDataset, uploadedCopy } from "../batches/copies.ts";
import { formatSize, readingLines } from "../batches/dataset-report.ts";
import { type InputFile, openInputFile } from "../batches/input-file.ts";
import { checkedOutput, type Output } from "../batches/output.ts";
import { forget, startOrReattach } from "../batches/start.ts";
import type { BatchRequest } from "../client/index.ts";
import { showingDownloads } from "../terminal/progress.ts";
import { OPERATOR } from "./account-argument.ts";
import { amount } from "./amounts.ts";
import { checked, dataOption } from "./arguments.ts";
import {
  type MappingFlags,
  mappingOf,
  type OutputFlags,
  withMappingOptions,
  withOutputOptions,
} from "./batch-options.ts";
import { scorerArgument } from "./scorer-argument.ts";

interface BatchFlags
  extends MappingFlags,
    OutputFlags,
    Pick<BatchRequest, "scorer" | "advantage" | "params" | "webhook"> {
  data: string;
  groupBy?: string;
  maxCost?: number;
  estimate?: boolean;
  detach?: boolean;
  delete?: boolean;
}

export function batchCommand(signal: AbortSignal): Command {
  const command = new Command("batch")
    .description("store a file and score it in the background; the same command again reattaches")
    .argument("<file>", "a file of rows, an s3:// object or prefix, or a dataset's id")
    .requiredOption(
      "--scorer <scorer>",
      "a type, a saved scorer, a model, JSON, or a JSON or YAML file",
      scorerArgument,
    );
  return withMappingOptions(withOutputOptions(command))
    .addOption(new Option("--advantage <type>", "add advantages").choices(advantageTypeSchema.options))
    .option("--params <json>", "values for a recipe's formulas", (text) =>
      checked(scoreRequestSchema.shape.params, () => text),
    )
    .option("--group-by <column>", "rows with the same value are a group (default: adjacent rows of one prompt)")
    .option("--max-cost <amount>", "pause before costing more than this, in whole units", amount)
    .option("--estimate", "print what it would cost, and start nothing")
    .option("--webhook <endpoint>", "tell this endpoint when the batch ends or pauses")
    .option("--detach", "start it, print its id and leave")
    .addOption(
      new Option("--delete", "once the results are written, delete the batch and the file's stored copy").conflicts(
        "detach",
      ),
    )
    .addOption(dataOption())
    .action(async (source: string, flags: BatchFlags) => {
      const output = await checkedOutput(flags, source);
      if (flags.detach && output.format !== "s3" && (flags.out !== undefined || flags.join)) {
        throw new Error('With --detach nothing is here to write a file. Give --out to "rewardline batches attach".');
      }
      const isDataset = /^ds_\w+$/.test(source) && !existsSync(source);
      if (isDataset && mappingOf(flags))
        throw new Error('A dataset has its mapping. Change it with "rewardline datasets remap".');
      const file =
        isDataset || source.startsWith("s3://") ? undefined : await openInputFile(source, mappingOf(flags), signal);
      await withConnection(flags.data, signal, (connection) => runBatch(connection, file ?? source, output, flags));
    });
}

async function runBatch(
  connection: Connection,
  input: InputFile | string,
  output: Output,
  flags: BatchFlags,
): Promise<void> {
  const { client, signal } = connection;
  const { scorer, advantage, params, webhook } = flags;
  const { journal, account } = await openJournal(connection);
  // This refuses a wrong scorer before anything is uploaded.
  const info = (await showingDownloads(client, client.score({ scorer, advantage, params, groups: [] }, { signal })))
    .scorer;

  async function stored(): Promise<Copy | Pick<Copy, "dataset">> {
    const mapping = mappingOf(flags);
    if (typeof input !== "string") return uploadedCopy(connection, journal, input, { purpose: "batch", mapping });
    if (input.startsWith("s3://")) return importedCopy(connection, journal, input, mapping);
    return { dataset: await readyDataset(connection, input) };
  }
  const beforeStart = (error: unknown): never => {
    if (signal.aborted) {
      say("To go on, run the same command again. Nothing is uploaded or paid for twice.");
      say(`To see what it began: ${connection.command("datasets list")}; ${connection.command("batches list")}`);
    }
    throw error;
  };
  const copy = await stored().catch(beforeStart);
  const { dataset } = copy;
  for (const line of readingLines(dataset)) say(line);
  const request: BatchRequest = {
    ...{ dataset: dataset.id, scorer, advantage, params, webhook, expect_fingerprint: info.fingerprint },
    group_by: flags.groupBy,
    max_cost_micros: flags.maxCost,
    output: output.format === "s3" ? output.path : undefined,
  };

  let isDone = false;
  try {
    if (flags.estimate) {
      const estimate = await client.batches.estimate(request, { signal });
      for (const warning of estimate.warnings) say(`warning: ${warning}`);
      console.log(`${groupsLine(estimate.groups)}\n${estimateLine(estimate)}`);
      if (account === OPERATOR) say("The operator's own batches are not charged.");
    } else {
      const source = typeof input === "string" ? input : resolve(input.path);
      const starting = { source, dataset, request, isPaying: account !== OPERATOR };
      const { id } = await startOrReattach(connection, journal, starting).catch(beforeStart);
      if (flags.detach) {
        console.log(id);
        if (connection.isEmbedded) say(STANDS_STILL);
        return sayHowToAttach(connection, id, output);
      }
      await attach(connection, id, output);
      forget(journal, id);
      if (flags.delete) await client.batches.delete(id, { signal });
    }
    isDone = true;
  } finally {
    if ("note" in copy && !signal.aborted) await settleCopy(connection, copy, isDone && !!flags.delete);
  }
}

/** The copy stays for another scorer, a retry or a selection, and its user is told so. */
async function settleCopy(
  { client, signal, command }: Connection,
  { dataset, note }: Copy,
  deletes: boolean,
): Promise<void> {
  // Another batch may be using it.
  if (deletes && (await client.datasets.delete(dataset.id, { signal }).catch(ifCode("wrong_status"))))
    return note.remove();
  say(
    `A copy of the rows (${formatSize(dataset.bytes)}) stays stored until: ${command(`datasets delete ${dataset.id}`)}`,
  );
}
