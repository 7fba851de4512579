import type { Account } from "./account/account.ts";

export interface Env {
  DB: D1Database;
  ACCOUNTS: DurableObjectNamespace<Account>;
  /** The SHA-256 of the operator's key, in hexadecimal. The edge never holds the key itself. */
  OPERATOR_KEY_SHA256: string;
  WORKER_URL: string;
  WORKER_TOKEN: string;
  /** Encrypts the secrets of endpoints: 32 random bytes, in hexadecimal. */
  ENDPOINT_KEY?: string;
}

/** Who is asking. The Worker works it out, and passes it to the account's Durable Object. */
export interface Caller {
  requestId: string;
  account: string;
}

export const OPERATOR = "operator";
