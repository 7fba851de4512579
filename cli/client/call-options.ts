export interface CallOptions {
  /** Aborting it stops the work on the platform too. */
  signal?: AbortSignal | undefined;
}

export interface AccountOptions extends CallOptions {
  /** The id of the account to act for, which needs the operator's key. By default it is the key's own. */
  account?: string | undefined;
}
