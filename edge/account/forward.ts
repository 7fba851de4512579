import type { Caller, Env } from "../env.ts";

export type Forwarded = Caller & { operation: string; inUrl: Record<string, string> };

export const CALLER_HEADER = "x-rewardline-caller";

/** Hands a request, with its body unread, to its account's Durable Object. */
export function forwardToAccount(
  request: Request,
  caller: Forwarded,
  env: Env,
  waitUntil: (work: Promise<unknown>) => void,
): Promise<Response> {
  const account = env.ACCOUNTS.getByName(caller.account);
  // The key stays behind, and so does any header that could pass for ours.
  const headers = new Headers({ [CALLER_HEADER]: encodeURIComponent(JSON.stringify(caller)) });
  const length = request.headers.get("content-length");
  if (length !== null) headers.set("content-length", length);
  request.signal.addEventListener("abort", () => waitUntil(account.cancel(caller.requestId)));
  return account.fetch(new URL(request.url).origin, { method: request.method, headers, body: request.body });
}
