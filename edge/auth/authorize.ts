import { RequestError } from "../../shared/errors.ts";
import type { Account } from "../../shared/schemas/accounts.ts";
import type { Scope } from "../../shared/schemas/keys.ts";
import { OPERATOR } from "../env.ts";
import type { AccountRoute } from "../routes/route.ts";
import type { Grant } from "./key-records.ts";

export function scopesOf({ access, scopes, method }: AccountRoute): Scope[] {
  if (access === "operator") return [];
  return ["full", ...(scopes ?? (method === "get" ? (["read"] as const) : []))];
}

/** Throws unless this key may call this route now. */
export function authorize(grant: Grant, account: Account, route: AccountRoute): void {
  if (grant.id === OPERATOR) return;
  refuseDeadKey(grant);
  const named = `${route.method.toUpperCase()} ${route.path}`;
  if (route.access === "operator")
    throw new RequestError("forbidden", `Only the operator's own key can call ${named}.`);
  const scopes = scopesOf(route);
  if (!scopes.includes(grant.scope)) {
    const message = `This key's scope is ${grant.scope}, and ${named} needs ${scopes.join(" or ")}.`;
    throw new RequestError("forbidden", message);
  }
  if (route.needsUnboundedKey && (grant.cap_micros !== null || grant.expires_at !== null)) {
    throw new RequestError("forbidden", `This key has a cap or an expiry, and ${named} needs one with neither.`);
  }
  // A suspended account can still see its bill, and revoke a key.
  if (route.method === "post") refuseSuspended(account);
}

export function refuseDeadKey({ revoked_at, expires_at }: Grant): void {
  if (revoked_at) throw new RequestError("unauthorized", `This key was revoked at ${revoked_at}.`);
  if (expires_at && Date.parse(expires_at) <= Date.now()) {
    throw new RequestError("unauthorized", `This key expired at ${expires_at}. Make another.`);
  }
}

export function refuseSuspended({ suspended }: Account): void {
  if (suspended) throw new RequestError("account_suspended", "This account is suspended. Ask the operator.");
}
