import { Command } from "commander";
import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { LedgerEntry, LedgerVerification } from "../../shared/schemas/ledger.ts";
import type { AccountOptions, Rewardline } from "../client/index.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { say } from "../terminal/say.ts";
import { formatTime } from "../terminal/wording.ts";
import { type AccountFlags, accountOption, OPERATOR, withAccount } from "./account-argument.ts";
import { dataOption, wholeNumber } from "./arguments.ts";

interface Verified extends LedgerVerification {
  account: string;
  name: string;
}

export const ENTRY_COLUMNS: Columns<LedgerEntry> = {
  entry: ({ sequence }) => `${sequence}`,
  time: ({ created_at }) => formatTime(created_at),
  kind: ({ kind }) => kind,
  amount: ({ amount_micros }) => formatUnits(amount_micros),
  balance: ({ balance_micros }) => formatUnits(balance_micros),
  request: ({ request_id }) => request_id,
  // The platform makes a reference of an Idempotency-Key, and that says nothing to a reader.
  about: ({ scorer, reference, note }) =>
    [scorer, !reference?.startsWith("idempotent:") && reference, note].filter(Boolean).join(": "),
};

const VERIFIED_COLUMNS: Columns<Verified> = {
  account: ({ account }) => account,
  name: ({ name }) => name,
  entries: ({ entries }) => formatCount(entries),
  credits: ({ credits_micros }) => formatUnits(credits_micros),
  charges: ({ charges_micros }) => formatUnits(charges_micros),
  left: ({ credit_micros }) => formatUnits(credit_micros),
  problems: ({ problems }) => (problems.length === 0 ? "none" : formatCount(problems.length)),
};

async function verify(client: Rewardline, { account, signal }: AccountOptions): Promise<Verified[]> {
  const first = await client.accounts.get({ account: account ?? OPERATOR, signal });
  const others = account === undefined ? (await client.accounts.list({ signal })).accounts : [];
  const verified: Verified[] = [];
  for (const { id, name } of [first, ...others]) {
    verified.push({ account: id, name, ...(await client.billing.verifyLedger(id, { signal })) });
  }
  return verified;
}

export function ledgerCommand(signal: AbortSignal): Command {
  const ledger = new Command("ledger").description("list the ledger's entries, and check that they add up");
  ledger
    .command("list")
    .description("list credits and charges, the newest first")
    .option("--limit <n>", "how many entries (default: 100)", wholeNumber(1, 1000))
    .option("--before <entry>", "only those before this entry", wholeNumber(1))
    .addOption(accountOption())
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action(async ({ limit, before, ...flags }: AccountFlags & { limit?: number; before?: number }) => {
      const { entries, next } = await withAccount(flags, signal, (client, options) =>
        client.billing.ledger({ ...options, limit, before }),
      );
      if (entries.length === 0) console.error("No entries.");
      else printRecords(entries, ENTRY_COLUMNS, flags.json);
      if (next !== null) console.error(`For older entries, give --before ${next}.`);
    });
  ledger
    .command("verify")
    .description("recompute every account's balances, and exit with 1 if any is wrong")
    .option("--account <account>", "only the account with this id or name")
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action(async (flags: AccountFlags) => {
      const verified = await withAccount(flags, signal, verify);
      printRecords(verified, VERIFIED_COLUMNS, flags.json);
      const problems = verified.flatMap(({ account, problems }) => problems.map((each) => `${account}: ${each}`));
      for (const problem of problems) say(problem);
      if (problems.length > 0) process.exitCode = 1;
    });
  return ledger;
}
