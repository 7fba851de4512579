import type {
  Account,
  AccountList,
  CreateAccountRequest,
  NewAccount,
  UpdateAccountRequest,
} from "../../shared/schemas/accounts.ts";
import type { LedgerEntry, Transfer } from "../../shared/schemas/ledger.ts";
import type { AccountOptions, CallOptions } from "./call-options.ts";
import { accountPath, withQuery } from "./paths.ts";
import type { Transport } from "./transport.ts";

/** All but `get` of the key's own account need the operator's key. */
export class AccountsClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** The answer has the account's first key, which is shown this once. */
  async create(request: CreateAccountRequest, { signal }: CallOptions = {}): Promise<NewAccount> {
    return this.#transport.send("/v1/accounts", JSON.stringify(request), signal);
  }

  /** Those of every page. The operator's own is left out. */
  async list({ signal }: CallOptions = {}): Promise<Pick<AccountList, "accounts">> {
    const accounts: AccountList["accounts"] = [];
    let after: string | undefined;
    do {
      const page = await this.#transport.send<AccountList>(withQuery("/v1/accounts", { after }), undefined, signal);
      accounts.push(...page.accounts);
      after = page.next ?? undefined;
    } while (after !== undefined);
    return { accounts };
  }

  async get({ account, signal }: AccountOptions = {}): Promise<Account> {
    return this.#transport.send(account === undefined ? "/v1/account" : accountPath(account, ""), undefined, signal);
  }

  /** Suspends, resumes or renames an account, or sets its limits. */
  async update(account: string, changes: UpdateAccountRequest, { signal }: CallOptions = {}): Promise<Account> {
    return this.#transport.send(accountPath(account, ""), JSON.stringify(changes), signal);
  }

  async credit(account: string, transfer: Transfer, { signal }: CallOptions = {}): Promise<LedgerEntry> {
    return this.#transport.send(accountPath(account, "/credits"), JSON.stringify(transfer), signal);
  }

  /** Takes credit back, after a refund or a mistake. */
  async debit(account: string, transfer: Transfer, { signal }: CallOptions = {}): Promise<LedgerEntry> {
    return this.#transport.send(accountPath(account, "/debits"), JSON.stringify(transfer), signal);
  }
}
