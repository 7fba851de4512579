import { pipeline } from "node:stream/promises";
import { Command, Option } from "commander";
import { hasEnded } from "../../shared/schemas/batches.ts";
import { MAX_COMPARED } from "../../shared/schemas/evaluations.ts";
import { outcomeSchema } from "../../shared/schemas/metrics.ts";
import { openJournal, withConnection } from "../batches/connection.ts";
import { forget } from "../batches/start.ts";
import type { EvaluationRowsOptions } from "../client/index.ts";
import { attachEvaluation, checkDelivery, type DeliveryFlags, deliver } from "../evaluations/deliver.ts";
import { EVALUATION_COLUMNS } from "../evaluations/tables.ts";
import { asJsonLines, printRecords } from "../terminal/records.ts";
import { say } from "../terminal/say.ts";
import { subcommandsOf, wholeNumber } from "./arguments.ts";
import { type PageFlags, withPageOptions } from "./batch-options.ts";
import {
  checkReport,
  deliveryWords,
  failOnOption,
  saveCalibrationOption,
  withDeliveryOptions,
} from "./evaluation-options.ts";
import { addJobControls } from "./job-controls.ts";

interface Flags extends DeliveryFlags, PageFlags {
  data: string;
}

export function evaluationsCommand(signal: AbortSignal): Command {
  const evaluations = new Command("evaluations").description("watch, steer and delete evaluations and audits");
  const add = subcommandsOf(evaluations);
  const delivering = (usage: string, description: string, defaultReport?: string): Command =>
    withDeliveryOptions(add(usage, description), defaultReport)
      .addOption(failOnOption())
      .addOption(saveCalibrationOption());

  withPageOptions(add("list", "list the evaluations, the newest first"))
    .option("--json", "print JSON Lines")
    .action(async ({ data, json, limit, before }: Flags) => {
      const page = await withConnection(data, signal, ({ client }) =>
        client.evaluations.list({ limit, before, signal }),
      );
      if (page.evaluations.length === 0) say('No evaluations. Start one with "rewardline eval FILE --scorer SCORER".');
      else printRecords(page.evaluations, EVALUATION_COLUMNS, json);
      if (page.next !== null) say(`For older evaluations, give --before ${page.next}.`);
    });
  delivering("show <id>", "show an evaluation's figures, or how far it has come").action(
    async (id: string, flags: Flags) => {
      if (flags.report !== undefined) await checkReport(flags);
      await withConnection(flags.data, signal, async (connection) => {
        const evaluation = await connection.client.evaluations.get(id, { signal });
        const { status, metrics, error, warnings } = evaluation;
        for (const warning of warnings) say(`warning: ${warning}`);
        if (metrics) return deliver(connection, evaluation, flags);
        printRecords([evaluation], EVALUATION_COLUMNS, flags.json);
        if (error) say(error.message);
        const remedy = hasEnded(evaluation)
          ? ""
          : ` To wait for them: ${connection.command(`evaluations attach ${id}`)}`;
        if (deliveryWords({ ...flags, json: false }))
          throw new Error(`${id} is ${status}, so it has no figures.${remedy}`);
      });
    },
  );
  delivering("attach <id>", "show an evaluation's progress, and then do as eval does", "ID.html").action(
    async (id: string, flags: Flags) => {
      await checkReport(flags);
      await withConnection(flags.data, signal, async (connection) => {
        const { task, comparisons } = await connection.client.evaluations.get(id, { signal });
        checkDelivery(flags, task.type, comparisons.length > 0);
        const { journal } = await openJournal(connection);
        await attachEvaluation(connection, id, flags, deliveryWords(flags));
        forget(journal, id);
      });
    },
  );
  add("rows <id>", "print the rows behind a figure, as JSON Lines")
    .addOption(new Option("--outcome <outcome>", "only rows with this outcome").choices(outcomeSchema.options))
    .option("--subset <name>", "only this subset's")
    .option("--probe <name>", "only what this probe altered")
    .option("--scorer <n>", "whose outcome: 0, or from 1 one of those compared", wholeNumber(0, MAX_COMPARED))
    .option("--limit <n>", "the most rows (default: all)", wholeNumber(1))
    .action((id: string, { data, ...filters }: EvaluationRowsOptions & { data: string }) =>
      withConnection(data, signal, ({ client }) =>
        pipeline(asJsonLines(client.evaluations.rows(id, { ...filters, signal })), process.stdout, { end: false }),
      ),
    );
  addJobControls(
    evaluations,
    { kind: "evaluations", jobs: ({ client }) => client.evaluations, columns: EVALUATION_COLUMNS, attachFlags: "" },
    signal,
  );
  return evaluations;
}
