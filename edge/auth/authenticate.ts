import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { auth as basicAuth } from "hono/utils/basic-auth";
import { sha256 } from "hono/utils/crypto";
import { RequestError } from "../../shared/errors.ts";
import { Recent } from "../db/recent.ts";
import { apiKeys } from "../db/tables.ts";
import { type Env, OPERATOR } from "../env.ts";

const accountsByKey = new Recent<string>(10_000);

export function keyOf(request: Request, mayBeInUrl = false): string | undefined {
  const bearer = /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (bearer || !mayBeInUrl) return bearer;
  return new URL(request.url).searchParams.get("key") || basicAuth(request)?.password;
}

/** The account that a key belongs to. */
export async function authenticate(key: string | undefined, env: Env): Promise<string> {
  if (!key) throw new RequestError("unauthorized", 'The request has no key. Send "Authorization: Bearer KEY".');
  // Comparing hashes takes no time that says anything about the key.
  const hash = (await sha256(key)) ?? "";
  if (hash === env.OPERATOR_KEY_SHA256) return OPERATOR;

  const known = accountsByKey.get(hash);
  if (known) return known;
  const row = await drizzle(env.DB).select().from(apiKeys).where(eq(apiKeys.key_sha256, hash)).get();
  if (!row)
    throw new RequestError("unauthorized", 'This key is not known. The operator\'s is printed by "rewardline serve".');
  accountsByKey.set(hash, row.account_id);
  return row.account_id;
}
