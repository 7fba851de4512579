import type { Balance, LedgerPage, LedgerVerification } from "../../shared/schemas/ledger.ts";
import type { TopUp, TopUpRequest } from "../../shared/schemas/top-ups.ts";
import type { UsageQuery, UsageReport } from "../../shared/schemas/usage.ts";
import type { AccountOptions, CallOptions } from "./call-options.ts";
import { accountPath, withQuery } from "./paths.ts";
import type { Transport } from "./transport.ts";

export type UsageOptions = Omit<UsageQuery, "format"> & AccountOptions;

export interface LedgerOptions extends AccountOptions {
  /** The `next` of the page before. */
  before?: number | undefined;
  /** Default 100, and at most 1,000. */
  limit?: number | undefined;
}

/** What an account has, and what it has spent. */
export class BillingClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async balance({ account, signal }: AccountOptions = {}): Promise<Balance> {
    return this.#transport.send(accountPath(account, "/balance"), undefined, signal);
  }

  /** One page of entries, the newest first. */
  async ledger({ account, signal, ...query }: LedgerOptions = {}): Promise<LedgerPage> {
    return this.#transport.send(withQuery(accountPath(account, "/ledger"), query), undefined, signal);
  }

  /** Recomputes an account's balances. It needs the operator's key. */
  async verifyLedger(account: string, { signal }: CallOptions = {}): Promise<LedgerVerification> {
    return this.#transport.send(accountPath(account, "/ledger/verification"), undefined, signal);
  }

  async usage({ account, signal, ...query }: UsageOptions = {}): Promise<UsageReport> {
    return this.#transport.send(withQuery(accountPath(account, "/usage"), query), undefined, signal);
  }

  /** It starts with a byte-order mark, by which Excel knows UTF-8. */
  async usageCsv({ account, signal, ...query }: UsageOptions = {}): Promise<string> {
    return this.#transport.getCsv(withQuery(accountPath(account, "/usage"), { ...query, format: "csv" }), signal);
  }

  /** Opens a payment page. The credit arrives once it is paid. */
  async topUp(request: TopUpRequest, { signal }: CallOptions = {}): Promise<TopUp> {
    return this.#transport.send("/v1/top-ups", JSON.stringify(request), signal);
  }
}
