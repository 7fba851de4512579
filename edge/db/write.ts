import { RequestError } from "../../shared/errors.ts";

/** Awaits a write to D1 or R2, so that one which fails is reported as that. */
export async function written<Rows>(write: PromiseLike<Rows>, what: string): Promise<Rows> {
  try {
    return await write;
  } catch (error) {
    throw new StorageFailure(error, what);
  }
}

export class StorageFailure extends RequestError {
  readonly what: string;

  constructor(cause: unknown, what: string) {
    super("storage_failed", `Could not store ${what}. Check that the database has room, and retry.`);
    this.cause = cause;
    this.what = what;
  }
}
