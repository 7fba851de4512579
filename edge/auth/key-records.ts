import { and, count, desc, eq, getTableColumns, gt, isNull, or, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import type { CreateKeyRequest, Key, NewKey } from "../../shared/schemas/keys.ts";
import { randomId, sha256 } from "../db/ids.ts";
import { Recent } from "../db/recent.ts";
import { apiKeys } from "../db/tables.ts";
import { written } from "../db/write.ts";
import { OPERATOR } from "../env.ts";
import type { Transaction } from "../ledger/transaction.ts";

/** What decides whether a key may be used. */
export type Grant = Pick<Key, "id" | "scope" | "cap_micros" | "expires_at" | "revoked_at">;

const { account_id, key_sha256, ...SHOWN } = getTableColumns(apiKeys);
const OPERATOR_GRANT: Grant = { id: OPERATOR, scope: "full", cap_micros: null, expires_at: null, revoked_at: null };

/** An account's keys. Only its Durable Object revokes them, so a revocation holds at once. */
export class KeyRecords {
  readonly #db: DrizzleD1Database;
  readonly #account: string;
  readonly #recent = new Recent<Promise<Grant>>(60_000);

  constructor(db: D1Database, account: string) {
    this.#db = drizzle(db);
    this.#account = account;
  }

  async grantOf(id: string): Promise<Grant> {
    if (id === OPERATOR) return OPERATOR_GRANT;
    return this.#recent.through(id, async () => found(await this.#select().where(this.#named(id))));
  }

  async create(request: CreateKeyRequest, transaction: Transaction): Promise<NewKey> {
    const now = new Date().toISOString();
    const expires_at = request.expires_at == null ? null : new Date(request.expires_at).toISOString();
    if (expires_at !== null && expires_at <= now) {
      throw new RequestError("invalid_request", "expires_at: it is in the past.", "expires_at");
    }
    if (request.cap_micros != null && this.#account === OPERATOR) {
      const message = "cap_micros: the operator is never charged, so a cap would stop nothing. Use an account's key.";
      throw new RequestError("invalid_request", message, "cap_micros");
    }
    const counts = { all: count(), live: sql<number>`count(*) FILTER (WHERE ${this.#isLive()})` };
    const [{ all = 0, live = 0 } = {}] = await this.#db
      .select(counts)
      .from(apiKeys)
      .where(eq(account_id, this.#account));
    if (live >= LIMITS.liveKeys || all >= LIMITS.allKeys) {
      const limits = `${formatCount(LIMITS.liveKeys)} keys that work, and make ${formatCount(LIMITS.allKeys)} in all`;
      throw new RequestError("limit_exceeded", `An account can have ${limits}. Revoke one, or use one again.`);
    }
    const key = randomId("rl", 24);
    const shown: Key = {
      id: randomId("key"),
      name: request.name ?? "",
      ending: key.slice(-4),
      scope: request.scope ?? "full",
      cap_micros: request.cap_micros ?? null,
      spent_micros: 0,
      created_at: now,
      expires_at,
      revoked_at: null,
    };
    const row = { ...shown, account_id: this.#account, key_sha256: await sha256(key) };
    transaction.add(this.#db.insert(apiKeys).values(row).onConflictDoNothing());
    return { ...shown, key };
  }

  /** All that work, and then the newest of the others. */
  list(): Promise<Key[]> {
    return this.#select()
      .where(eq(account_id, this.#account))
      .orderBy(desc(sql`(${this.#isLive()})`), desc(apiKeys.created_at))
      .limit(2 * LIMITS.liveKeys);
  }

  async revoke(id: string): Promise<Key> {
    // What was sent may be the key itself, which a failed query would put in the log.
    if (!id.startsWith("key_")) return found([]);
    const revoked_at = sql`coalesce(${apiKeys.revoked_at}, ${new Date().toISOString()})`;
    const write = this.#db.update(apiKeys).set({ revoked_at }).where(this.#named(id)).returning(SHOWN);
    return found(await written(write, "the revocation").finally(() => this.#recent.forget(id)));
  }

  #select() {
    return this.#db.select(SHOWN).from(apiKeys);
  }

  #named(id: string): ReturnType<typeof and> {
    return and(eq(account_id, this.#account), eq(apiKeys.id, id));
  }

  #isLive(): ReturnType<typeof and> {
    const isUnexpired = or(isNull(apiKeys.expires_at), gt(apiKeys.expires_at, new Date().toISOString()));
    return and(isNull(apiKeys.revoked_at), isUnexpired);
  }
}

function found([key]: Key[]): Key {
  if (key) return key;
  throw new RequestError("not_found", "There is no key with that id. GET /v1/keys lists their ids.", "key_id");
}
