import { and, getTableColumns, gt, ne, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import {
  type Account,
  type AccountList,
  accountListSchema,
  accountQuerySchema,
  accountSchema,
  type CreateAccountRequest,
  createAccountSchema,
  DEFAULT_LIMITS,
  type NewAccount,
  newAccountSchema,
  type UpdateAccountRequest,
  updateAccountSchema,
} from "../../shared/schemas/accounts.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { KeyRecords } from "../auth/key-records.ts";
import { randomId } from "../db/ids.ts";
import { accounts } from "../db/tables.ts";
import { OPERATOR } from "../env.ts";
import { type AccountRoute, forNamedAccount, NAMED_ACCOUNT, type Route } from "./route.ts";

const PAGE_ACCOUNTS = 1000;

const createAccountRoute: AccountRoute<CreateAccountRequest, NewAccount> = {
  operation: "createAccount",
  method: "post",
  path: "/v1/accounts",
  summary: "Create an account, with its first key",
  description: "It starts with no credit.",
  access: "operator",
  hasKeyInAnswer: true,
  body: createAccountSchema,
  example: { name: "Acme" },
  answer: newAccountSchema,
  errors: ["storage_failed"],
  async inAccount({ name, ...given }, { env, transaction }) {
    const limits = { ...DEFAULT_LIMITS, ...Object.fromEntries(Object.entries(given).filter(([, n]) => n != null)) };
    const account = { id: randomId("acct"), name, suspended: false, ...limits, created_at: new Date().toISOString() };
    transaction.add(drizzle(env.DB).insert(accounts).values(account).onConflictDoNothing());
    const { key } = await new KeyRecords(env.DB, account.id).create({ name: "first" }, transaction);
    return { ...account, key };
  },
};

const listAccountsRoute: AccountRoute<undefined, AccountList> = {
  operation: "listAccounts",
  method: "get",
  path: "/v1/accounts",
  summary: "List the accounts",
  description: "A thousand to a page. The operator's own, whose id is `operator`, is left out.",
  access: "operator",
  query: accountQuerySchema,
  answer: accountListSchema,
  errors: ["invalid_request"],
  async inAccount(_, { env, inUrl }) {
    const { after = "" } = validate(accountQuerySchema, inUrl);
    const credit_micros = sql<number>`coalesce((
      SELECT balance_micros FROM ledger WHERE account_id = accounts.id ORDER BY sequence DESC LIMIT 1), 0)`;
    const page = await drizzle(env.DB)
      .select({ ...getTableColumns(accounts), credit_micros })
      .from(accounts)
      .where(and(gt(accounts.id, after), ne(accounts.id, OPERATOR)))
      .orderBy(accounts.id)
      .limit(PAGE_ACCOUNTS);
    return { accounts: page, next: page[PAGE_ACCOUNTS - 1]?.id ?? null };
  },
};

const getAccountRoute: AccountRoute<undefined, Account> = {
  operation: "getAccount",
  method: "get",
  path: "/v1/account",
  summary: "Show the account and its limits",
  description: "The operator's has no limits, whatever is shown.",
  access: "account",
  answer: accountSchema,
  errors: [],
  inAccount: (_, { record }) => record.get(),
};

const updateAccountRoute: AccountRoute<UpdateAccountRequest, Account> = {
  operation: "updateAccount",
  method: "post",
  path: NAMED_ACCOUNT,
  summary: "Suspend, resume or rename an account, or set its limits",
  description: "It holds at once. Requests that are already running finish, and are charged.",
  access: "operator",
  body: updateAccountSchema,
  example: { suspended: true },
  answer: accountSchema,
  errors: ["storage_failed"],
  async inAccount(changes, { account, record, admission }) {
    if (account === OPERATOR) {
      throw new RequestError("invalid_request", "id: the operator has no limits, and cannot be suspended.", "id");
    }
    const updated = await record.update(changes);
    admission.limitTo(updated);
    return updated;
  },
};

export const ACCOUNT_ROUTES: Route[] = [
  getAccountRoute,
  createAccountRoute,
  listAccountsRoute,
  { ...forNamedAccount(getAccountRoute), path: NAMED_ACCOUNT },
  updateAccountRoute,
];
