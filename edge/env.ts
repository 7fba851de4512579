import type { Account } from "./account/account.ts";
import type { JobMessage } from "./jobs/job-runner.ts";

export interface Env {
  DB: D1Database;
  BLOBS: R2Bucket;
  ACCOUNTS: DurableObjectNamespace<Account>;
  JOBS: Queue<JobMessage>;
  /** Where workers reach this Worker, to read and write blobs. */
  EDGE_URL?: string;
  /** The SHA-256 of the operator's key, in hexadecimal. The edge never holds the key itself. */
  OPERATOR_KEY_SHA256: string;
  /** Only the launcher sets these three: a key that is the operator's while it runs, and the link that gives it out. */
  SESSION_KEY?: string;
  SIGN_IN_CODE_SHA256?: string;
  SIGN_IN_EXPIRES_AT?: string;
  /** The URLs of workers, by role or model, as JSON or as a table of wrangler.toml. */
  WORKER_POOLS?: string | object;
  /** How long a call waits for a pool that has no worker ready. */
  WORKER_WAIT_SECONDS?: string | number;
  /** One worker, for whatever no pool covers. It is not waited for. */
  WORKER_URL?: string;
  WORKER_TOKEN: string;
  /** Encrypts the secrets of endpoints, and kept answers that have a key in them: 32 random bytes, in hexadecimal. */
  SEALING_KEY?: string;
  /** Top-ups are on when this and the webhook's signing secret are both set. */
  STRIPE_SECRET_KEY?: string;
  STRIPE_WEBHOOK_SECRET?: string;
  /** A micro-unit is a millionth of one unit of it. By default usd. */
  STRIPE_CURRENCY?: string;
  /** Where a payer lands when the top-up names no page. */
  STRIPE_SUCCESS_URL?: string;
  /** In place of https://api.stripe.com, for a proxy or a test. */
  STRIPE_API_URL?: string;
}

/** Who is asking. The Worker works it out, and passes it to the account's Durable Object. */
export interface Caller {
  requestId: string;
  account: string;
  keyId: string;
}

/** The id of the operator's account, and of the key that is set in the environment. */
export const OPERATOR = "operator";
