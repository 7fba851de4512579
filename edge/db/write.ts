import { RequestError } from "../../shared/errors.ts";

/** Awaits a write to D1 or R2, so that one which fails is reported as that. */
export async function written<Rows>(write: PromiseLike<Rows>, what: string): Promise<Rows> {
  try {
    return await write;
  } catch (error) {
    throw storageFailure(error, what);
  }
}

export function storageFailure(error: unknown, what: string): RequestError {
  console.error(`Could not store ${what}:`, error);
  return new RequestError("storage_failed", `Could not store ${what}. Check that the database has room, and retry.`);
}
