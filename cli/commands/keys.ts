import { Command, Option } from "commander";
import { formatUnits } from "../../shared/money/pricing.ts";
import { type Key, type Scope, scopeSchema } from "../../shared/schemas/keys.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { formatTime } from "../terminal/wording.ts";
import { type AccountFlags, accountOption, OPERATOR, withAccount } from "./account-argument.ts";
import { amount } from "./amounts.ts";
import { dataOption } from "./arguments.ts";
import { expiry } from "./expiry.ts";

interface CreateFlags extends AccountFlags {
  scope: Scope;
  expires?: string;
  cap?: number;
}

const KEY_COLUMNS: Columns<Key> = {
  key: ({ id }) => id,
  name: ({ name }) => name,
  ending: ({ ending }) => ending,
  scope: ({ scope }) => scope,
  state: ({ revoked_at, expires_at }) =>
    revoked_at ? "revoked" : expires_at && Date.parse(expires_at) <= Date.now() ? "expired" : "active",
  spent: ({ spent_micros }) => formatUnits(spent_micros),
  cap: ({ cap_micros }) => (cap_micros === null ? "none" : formatUnits(cap_micros)),
  expires: ({ expires_at }) => (expires_at === null ? "never" : formatTime(expires_at)),
};

export function keysCommand(signal: AbortSignal): Command {
  const keys = new Command("keys").description("make, list and revoke keys");
  const add = (usage: string, description: string): Command =>
    keys
      .command(usage)
      .description(description)
      .addOption(accountOption())
      .option("--json", "print JSON Lines")
      .addOption(dataOption());

  add("create [name]", "make a key, and print it")
    .addOption(new Option("--scope <scope>", "what it may do").choices(scopeSchema.options).default("full"))
    .option("--expires <when>", "a duration such as 12h, 30d or 2w, or a date", expiry)
    .option("--cap <amount>", "the most that it can ever spend, in whole units", amount)
    .action((name: string | undefined, flags: CreateFlags) =>
      withAccount(flags, signal, async (client, options) => {
        const owner = await client.accounts.get(options);
        const request = { name, scope: flags.scope, expires_at: flags.expires, cap_micros: flags.cap };
        const created = await client.keys.create(request, options);
        console.log(flags.json ? JSON.stringify(created) : created.key);
        if (!flags.json) console.error(`Made ${created.id} for ${owner.id}. It is shown this once.`);
        if (owner.id === OPERATOR && flags.account === undefined) {
          console.error("warning: This key is never charged. For a customer's key, give --account.");
        }
      }),
    );
  add("list", "list the keys, with what each has spent").action(async (flags: AccountFlags) => {
    const found = (await withAccount(flags, signal, (client, options) => client.keys.list(options))).keys;
    if (found.length === 0) console.error('No keys yet. Make one with "rewardline keys create NAME".');
    else printRecords(found, KEY_COLUMNS, flags.json);
  });
  add("revoke <id>", "revoke a key, at once and for good").action(async (id: string, flags: AccountFlags) => {
    // It may be the key itself, which must reach neither a URL nor a message.
    if (!id.startsWith("key_"))
      throw new Error('Give the key\'s id, which starts with key_. See "rewardline keys list".');
    const revoked = await withAccount(flags, signal, (client, options) => client.keys.revoke(id, options));
    printRecords([revoked], KEY_COLUMNS, flags.json);
  });
  return keys;
}
