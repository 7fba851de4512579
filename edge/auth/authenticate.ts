import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { auth as basicAuth } from "hono/utils/basic-auth";
import { RequestError } from "../../shared/errors.ts";
import { sha256 } from "../db/ids.ts";
import { Recent } from "../db/recent.ts";
import { apiKeys } from "../db/tables.ts";
import { type Caller, type Env, OPERATOR } from "../env.ts";

type Identity = Pick<Caller, "account" | "keyId">;

const THE_OPERATOR: Identity = { account: OPERATOR, keyId: OPERATOR };

/** Whose a key is never changes. Whether it still works is for its account's Durable Object to say. */
const identities = new Recent<Identity>(600_000);

export function keyOf(request: Request, mayBeInUrl = false): string | undefined {
  const bearer = /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (bearer || !mayBeInUrl) return bearer;
  return new URL(request.url).searchParams.get("key") || basicAuth(request)?.password;
}

export async function authenticate(key: string | undefined, env: Env): Promise<Identity> {
  if (!key) throw new RequestError("unauthorized", 'The request has no key. Send "Authorization: Bearer KEY".');
  // Comparing hashes takes no time that says anything about the key.
  const hash = await sha256(key);
  if (hash === env.OPERATOR_KEY_SHA256) return THE_OPERATOR;

  const known = identities.get(hash);
  if (known) return known;
  if (env.SESSION_KEY && hash === (await sha256(env.SESSION_KEY))) return THE_OPERATOR;
  const identity = await drizzle(env.DB)
    .select({ account: apiKeys.account_id, keyId: apiKeys.id })
    .from(apiKeys)
    .where(eq(apiKeys.key_sha256, hash))
    .get();
  if (!identity) {
    throw new RequestError("unauthorized", 'This key is not known. The operator\'s is printed by "rewardline serve".');
  }
  identities.set(hash, identity);
  return identity;
}
