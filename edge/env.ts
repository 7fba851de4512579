import type { Account } from "./account/account.ts";

export interface Env {
  DB: D1Database;
  BLOBS: R2Bucket;
  ACCOUNTS: DurableObjectNamespace<Account>;
  /** The SHA-256 of the operator's key, in hexadecimal. The edge never holds the key itself. */
  OPERATOR_KEY_SHA256: string;
  WORKER_URL: string;
  WORKER_TOKEN: string;
  /** Encrypts the secrets of endpoints, and kept answers that have a key in them: 32 random bytes, in hexadecimal. */
  SEALING_KEY?: string;
}

/** Who is asking. The Worker works it out, and passes it to the account's Durable Object. */
export interface Caller {
  requestId: string;
  account: string;
  keyId: string;
}

/** The id of the operator's account, and of the key that is set in the environment. */
export const OPERATOR = "operator";
