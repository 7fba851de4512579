import { Command, Option } from "commander";
import { advantageTypeSchema } from "../../shared/schemas/score.ts";
import { attach, flagsOf } from "../batches/attach.ts";
import { withConnection } from "../batches/connection.ts";
import { checkedOutput } from "../batches/output.ts";
import { runJob } from "../batches/run-job.ts";
import { openSource } from "../batches/source.ts";
import type { BatchRequest } from "../client/index.ts";
import { showingDownloads } from "../terminal/progress.ts";
import { type JobFlags, type OutputFlags, withJobOptions, withOutputOptions } from "./batch-options.ts";
import { mappingOf } from "./mapping-options.ts";

type BatchFlags = JobFlags & OutputFlags & Pick<BatchRequest, "advantage">;

export function batchCommand(signal: AbortSignal): Command {
  const command = new Command("batch").description(
    "store a file and score it in the background; the same command again reattaches",
  );
  return withOutputOptions(withJobOptions(command, "batch"))
    .addOption(new Option("--advantage <type>", "add advantages").choices(advantageTypeSchema.options))
    .action(async (named: string, flags: BatchFlags) => {
      const output = await checkedOutput(flags, named);
      if (flags.detach && output.format !== "s3" && (flags.out !== undefined || flags.join)) {
        throw new Error('With --detach nothing is here to write a file. Give --out to "rewardline batches attach".');
      }
      const source = await openSource(named, mappingOf(flags), signal);
      const { scorer, advantage, params, webhook } = flags;
      await withConnection(flags.data, signal, async (connection) => {
        const { client } = connection;
        // This refuses a wrong scorer before anything is uploaded.
        const checking = client.score({ scorer, advantage, params, groups: [] }, { signal });
        const { fingerprint } = (await showingDownloads(client, checking)).scorer;
        await runJob(connection, source, flags, {
          kind: "batches",
          request: (dataset) => ({
            ...{ dataset: dataset.id, scorer, advantage, params, webhook, expect_fingerprint: fingerprint },
            group_by: flags.groupBy,
            max_cost_micros: flags.maxCost,
            output: output.format === "s3" ? output.path : undefined,
          }),
          attachFlags: flagsOf(output),
          deliver: (id) => attach(connection, id, output),
        });
      });
    });
}
