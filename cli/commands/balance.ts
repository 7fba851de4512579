import { Command } from "commander";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { Balance } from "../../shared/schemas/ledger.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { type AccountFlags, accountOption, withAccount } from "./account-argument.ts";
import { dataOption } from "./arguments.ts";

export const BALANCE_COLUMNS: Columns<Balance> = {
  balance: ({ balance_micros }) => formatUnits(balance_micros),
  held: ({ held_micros }) => formatUnits(held_micros),
};

export function balanceCommand(signal: AbortSignal): Command {
  return new Command("balance")
    .description("show what is free to spend, and what running work holds")
    .addOption(accountOption())
    .option("--json", "print JSON")
    .addOption(dataOption())
    .action(async (flags: AccountFlags) => {
      const balance = await withAccount(flags, signal, (client, options) => client.billing.balance(options));
      printRecords([balance], BALANCE_COLUMNS, flags.json);
    });
}
