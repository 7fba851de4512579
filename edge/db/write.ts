import { RequestError } from "../../shared/errors.ts";

/** Awaits a write to D1, so that one which fails is reported as that. */
export async function written<Rows>(write: PromiseLike<Rows>, what: string): Promise<Rows> {
  try {
    return await write;
  } catch (error) {
    console.error(`Could not store ${what}:`, error);
    throw new RequestError("storage_failed", `Could not store ${what}. Check that the database has room, and retry.`);
  }
}
