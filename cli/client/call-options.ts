export interface CallOptions {
  /** Aborting it stops the work on the platform too. */
  signal?: AbortSignal | undefined;
}

export interface AccountOptions extends CallOptions {
  /** The id of the account to act for, which needs the operator's key. By default it is the key's own. */
  account?: string | undefined;
}

export interface CreateOptions extends CallOptions {
  /** By default a new one. With one that you keep, a call made again after a crash creates nothing twice. */
  idempotencyKey?: string | undefined;
}

export interface PageOptions extends CallOptions {
  /** The `next` of the page before. */
  before?: number | undefined;
  /** Default 100, which is the most. */
  limit?: number | undefined;
}

export interface WaitOptions<Watched> {
  /** Called with each answer, the last included. */
  onProgress?: ((latest: Watched) => void) | undefined;
  /** Aborting it ends the wait, and the work goes on. */
  signal?: AbortSignal | undefined;
}
