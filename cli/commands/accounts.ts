import { Command } from "commander";
import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { Account, AccountLimits, UpdateAccountRequest } from "../../shared/schemas/accounts.ts";
import type { Transfer } from "../../shared/schemas/ledger.ts";
import { withClient } from "../platform/connect.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { printable } from "../terminal/table.ts";
import { type AccountFlags, accountId, withAccount } from "./account-argument.ts";
import { positiveAmount } from "./amounts.ts";
import { dataOption, wholeNumber } from "./arguments.ts";
import { BALANCE_COLUMNS } from "./balance.ts";
import { ENTRY_COLUMNS } from "./ledger.ts";

interface LimitFlags extends AccountFlags {
  requestsPerMinute?: number;
  maxConcurrency?: number;
  queueTimeoutMs?: number;
}

const ACCOUNT_COLUMNS: Columns<Account> = {
  account: ({ id }) => id,
  name: ({ name }) => name,
  state: ({ suspended }) => (suspended ? "suspended" : "active"),
  "a minute": ({ requests_per_minute }) => formatCount(requests_per_minute),
  "at once": ({ max_concurrency }) => formatCount(max_concurrency),
  "queue timeout": ({ queue_timeout_ms }) => `${formatCount(queue_timeout_ms)} ms`,
};

function withLimitOptions(command: Command): Command {
  return command
    .option("--requests-per-minute <n>", "scoring requests in a minute", wholeNumber(1))
    .option("--max-concurrency <n>", "scoring requests at once", wholeNumber(1))
    .option("--queue-timeout-ms <n>", "how long a trainer's request waits for those limits", wholeNumber(0));
}

function limitsOf(flags: LimitFlags): Partial<AccountLimits> {
  return {
    requests_per_minute: flags.requestsPerMinute,
    max_concurrency: flags.maxConcurrency,
    queue_timeout_ms: flags.queueTimeoutMs,
  };
}

export function accountsCommand(signal: AbortSignal): Command {
  const accounts = new Command("accounts").description("create, credit, limit and suspend accounts");
  const add = (usage: string, description: string): Command =>
    accounts.command(usage).description(description).option("--json", "print JSON Lines").addOption(dataOption());

  async function update(account: string, changes: UpdateAccountRequest, { data, json }: AccountFlags): Promise<void> {
    const updated = await withClient(data, signal, async (client) =>
      client.accounts.update(await accountId(client, account, signal), changes, { signal }),
    );
    printRecords([updated], ACCOUNT_COLUMNS, json);
  }

  withLimitOptions(add("create <name>", "create an account, and print its first key")).action(
    async (name: string, flags: LimitFlags) => {
      const request = { name, ...limitsOf(flags) };
      const created = await withClient(flags.data, signal, (client) => client.accounts.create(request, { signal }));
      console.log(flags.json ? JSON.stringify(created) : created.key);
      if (flags.json) return;
      console.error(`Created ${created.id} (${printable(name)}), with no credit. Its key is shown this once.`);
    },
  );
  add("list", "list the accounts").action(async ({ data, json }: AccountFlags) => {
    const found = (await withClient(data, signal, (client) => client.accounts.list({ signal }))).accounts;
    found.sort((a, b) => a.created_at.localeCompare(b.created_at));
    if (found.length === 0) console.error('No accounts yet. Create one with "rewardline accounts create NAME".');
    else printRecords(found, { ...ACCOUNT_COLUMNS, credit: ({ credit_micros }) => formatUnits(credit_micros) }, json);
  });
  add("show [account]", "show an account, by default the key's own").action(
    async (account: string | undefined, flags: AccountFlags) => {
      const shown = await withAccount({ ...flags, account }, signal, async (client, options) => ({
        ...(await client.accounts.get(options)),
        ...(await client.billing.balance(options)),
      }));
      printRecords([shown], { ...ACCOUNT_COLUMNS, ...BALANCE_COLUMNS }, flags.json);
    },
  );
  add("suspend <account>", "stop an account from scoring").action((account: string, flags: AccountFlags) =>
    update(account, { suspended: true }, flags),
  );
  add("resume <account>", "let a suspended account score again").action((account: string, flags: AccountFlags) =>
    update(account, { suspended: false }, flags),
  );
  withLimitOptions(add("limit <account>", "set an account's limits")).action((account: string, flags: LimitFlags) => {
    if (Object.values(limitsOf(flags)).some((limit) => limit !== undefined)) {
      return update(account, limitsOf(flags), flags);
    }
    throw new Error("Give --requests-per-minute, --max-concurrency or --queue-timeout-ms.");
  });
  for (const kind of ["credit", "debit"] as const) {
    add(`${kind} <account>`, kind === "credit" ? "add credit" : "take credit back, after a refund or a mistake")
      .argument("<amount>", "in whole units, such as 20 or 0.05", positiveAmount)
      .option("--reference <text>", "such as an invoice's number, which is then entered only once")
      .option("--note <text>", "a note that the account can read")
      .action(async (account: string, micros: number, flags: AccountFlags & Pick<Transfer, "reference" | "note">) => {
        const transfer = { amount_micros: micros, reference: flags.reference, note: flags.note };
        const entry = await withClient(flags.data, signal, async (client) =>
          client.accounts[kind](await accountId(client, account, signal), transfer, { signal }),
        );
        printRecords([entry], ENTRY_COLUMNS, flags.json);
      });
  }
  return accounts;
}
