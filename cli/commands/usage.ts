import { Command, Option } from "commander";
import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import { TOTALLED, type UsageQuery, type UsageReport, type UsageTotals } from "../../shared/schemas/usage.ts";
import { formatTable, printable } from "../terminal/table.ts";
import { type AccountFlags, accountOption, withAccount } from "./account-argument.ts";
import { dataOption } from "./arguments.ts";

type UsageFlags = AccountFlags & Omit<UsageQuery, "format"> & { csv?: boolean };

const LABELS = ["day", "key_id", "key_name", "scorer"] as const;

function formatReport({ rows, total }: UsageReport): string {
  const labels = LABELS.filter((label) => rows[0]?.[label] !== undefined);
  const figures = (totals: UsageTotals): string[] =>
    TOTALLED.map((name) => (name === "cost_micros" ? formatUnits : formatCount)(totals[name]));
  return formatTable([
    [...labels, ...TOTALLED].map((name) => name.replace(/_(id|micros)$/, "").replace("_", " ")),
    ...rows.map((row) => [...labels.map((label) => row[label] ?? ""), ...figures(row)]),
    [...labels.map((_, column) => (column === 0 ? "total" : "")), ...figures(total)],
  ]);
}

export function usageCommand(signal: AbortSignal): Command {
  return new Command("usage")
    .description("show usage and its cost by day, key and scorer")
    .option("--from <date>", "the first day, in UTC, such as 2030-01-01 (default: 30 days are shown)")
    .option("--to <date>", "the last day (default: today)")
    .option("--by <columns>", "some of day, key and scorer, with commas between (default: all three)")
    .addOption(accountOption())
    .addOption(new Option("--csv", "print CSV, with costs in micro-units").conflicts("json"))
    .option("--json", "print JSON")
    .addOption(dataOption())
    .action(({ from, to, by, csv, ...flags }: UsageFlags) =>
      withAccount(flags, signal, async (client, options) => {
        const query = { ...options, from, to, by };
        if (csv) {
          const text = await client.billing.usageCsv(query);
          // A file gets names as they are, but a terminal would act on what they hold.
          process.stdout.write(process.stdout.isTTY ? text.split("\r\n").map(printable).join("\n") : text);
          return;
        }
        const report = await client.billing.usage(query);
        if (flags.json) console.log(JSON.stringify(report));
        else if (report.rows.length === 0) console.error(`No usage from ${report.from} to ${report.to}.`);
        else process.stdout.write(formatReport(report));
      }),
    );
}
