import type { Caller, Env } from "../env.ts";

export const CALLER_HEADER = "x-rewardline-caller";

/** Hands a request, with its body unread, to its account's Durable Object. */
export function forwardToAccount(
  request: Request,
  caller: Caller & { operation: string },
  env: Env,
  waitUntil: (work: Promise<unknown>) => void,
): Promise<Response> {
  const account = env.ACCOUNTS.getByName(caller.account);
  // The key stays behind, and so does any header that could pass for ours.
  const headers = new Headers({ [CALLER_HEADER]: JSON.stringify(caller) });
  const length = request.headers.get("content-length");
  if (length !== null) headers.set("content-length", length);
  request.signal.addEventListener("abort", () => waitUntil(account.cancel(caller.requestId)));
  return account.fetch(request.url, { method: request.method, headers, body: request.body });
}
