import { Option } from "commander";
import { type AccountOptions, type Rewardline, RewardlineError } from "../client/index.ts";
import { withClient } from "../platform/connect.ts";

/** The id of the operator's own account. */
export const OPERATOR = "operator";

export interface AccountFlags {
  data: string;
  account?: string | undefined;
  json?: boolean;
}

export function accountOption(): Option {
  return new Option("--account <account>", "an account's id or name, for the operator (default: the key's own)");
}

/** An id comes before a name, so that no name can stand in the way of an account. */
export async function accountId(client: Rewardline, given: string, signal: AbortSignal): Promise<string> {
  if (given === OPERATOR) return given;
  if (/^acct_\w+$/.test(given)) {
    try {
      return (await client.accounts.get({ account: given, signal })).id;
    } catch (error) {
      if (!(error instanceof RewardlineError && error.code === "not_found")) throw error;
    }
  }
  const { accounts } = await client.accounts.list({ signal });
  const [id, ...others] = accounts.filter(({ name }) => name === given).map((account) => account.id);
  if (id === undefined) throw new Error(`No account has the id or name "${given}". See "rewardline accounts list".`);
  if (others.length === 0) return id;
  throw new Error(`${others.length + 1} accounts are named "${given}". Give an id: ${[id, ...others].join(", ")}.`);
}

/** Runs `use` for the account that the flags name, or else for the key's own. */
export function withAccount<Done>(
  { data, account }: AccountFlags,
  signal: AbortSignal,
  use: (client: Rewardline, options: AccountOptions) => Promise<Done>,
): Promise<Done> {
  return withClient(data, signal, async (client) =>
    use(client, { account: account === undefined ? undefined : await accountId(client, account, signal), signal }),
  );
}
