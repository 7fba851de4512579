import { RequestError } from "../../shared/errors.ts";
import { LIMITS } from "../../shared/limits.ts";
import { Recent } from "../db/recent.ts";
import type { Caller, Env } from "../env.ts";

export interface Forwarded {
  caller: Caller;
  /** Whose Durable Object answers. */
  account: string;
  operation: string;
  inUrl: Record<string, string>;
  origin: string;
  idempotencyKey: string | undefined;
}

export const CALLER_HEADER = "x-rewardline-caller";

const objectIds = new Recent<DurableObjectId>(600_000);

export function idempotencyKeyOf({ method, headers }: Request): string | undefined {
  const key = (method === "POST" && headers.get("idempotency-key")) || undefined;
  if ((key?.length ?? 0) <= LIMITS.idempotencyKeyCharacters) return key;
  const message = `An Idempotency-Key can have ${LIMITS.idempotencyKeyCharacters} characters. Send a UUID.`;
  throw new RequestError("invalid_request", message, "Idempotency-Key");
}

/** Hands a request, with its body unread, to its account's Durable Object. */
export function forwardToAccount(
  request: Request,
  forwarded: Forwarded,
  env: Env,
  waitUntil: (work: Promise<unknown>) => void,
): Promise<Response> {
  const id = objectIds.get(forwarded.account) ?? env.ACCOUNTS.idFromName(forwarded.account);
  objectIds.set(forwarded.account, id);
  const account = env.ACCOUNTS.get(id);
  // The key stays behind, and so does any header that could pass for ours.
  const headers: Record<string, string> = { [CALLER_HEADER]: encodeURIComponent(JSON.stringify(forwarded)) };
  const length = request.headers.get("content-length");
  if (length !== null) headers["content-length"] = length;
  request.signal.addEventListener("abort", () => waitUntil(account.cancel(forwarded.caller.requestId)));
  return account.fetch(forwarded.origin, { method: request.method, headers, body: request.body });
}
