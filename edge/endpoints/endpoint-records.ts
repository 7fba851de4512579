import { and, eq, ne, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { type AddEndpointRequest, ENDPOINT_DEFAULTS, type Endpoint } from "../../shared/schemas/endpoints.ts";
import type { OpenEndpoint } from "../../shared/worker-protocol.ts";
import { Recent } from "../db/recent.ts";
import { seal, unseal } from "../db/sealing.ts";
import { endpoints } from "../db/tables.ts";
import { written } from "../db/write.ts";
import type { Env } from "../env.ts";

type Row = typeof endpoints.$inferSelect;

/** An account's endpoints. Only its Durable Object writes them, so what that remembers is never stale. */
export class EndpointRecords {
  readonly #db: DrizzleD1Database;
  readonly #account: string;
  readonly #key: string | undefined;
  readonly #recent = new Recent<Promise<OpenEndpoint>>(10_000);

  constructor(env: Env, account: string) {
    this.#db = drizzle(env.DB);
    this.#account = account;
    this.#key = env.SEALING_KEY;
  }

  /** With its secret in the clear, for a call to the worker. */
  open(name: string, param: string): Promise<OpenEndpoint> {
    return this.#recent.through(name, async () => {
      const [row] = await this.#db.select().from(endpoints).where(this.#named(name));
      if (!row) throw missing("invalid_request", name, param);
      const { account_id: account, sealed_secret, updated_at, ...settings } = row;
      if (sealed_secret === null) return { ...settings, account, secret: undefined };
      const secret = await unseal(sealed_secret, { account, name, url: row.url }, this.#key);
      if (secret !== undefined) return { ...settings, account, secret };
      const message = `The secret of ${name} does not open with the platform's key. Add the endpoint again, with its secret.`;
      throw new RequestError("invalid_request", message, param);
    });
  }

  async add({ name, secret, ...given }: AddEndpointRequest): Promise<Endpoint> {
    const others = and(eq(endpoints.account_id, this.#account), ne(endpoints.name, name));
    if ((await this.#db.$count(endpoints, others)) >= LIMITS.endpoints) {
      const message = `An account can have ${formatCount(LIMITS.endpoints)} endpoints. Remove one.`;
      throw new RequestError("limit_exceeded", message);
    }
    const url = new URL(given.url).href;
    const settings = {
      url,
      model: given.model ?? null,
      max_concurrency: given.max_concurrency ?? ENDPOINT_DEFAULTS.max_concurrency,
      timeout_ms: given.timeout_ms ?? ENDPOINT_DEFAULTS.timeout_ms,
      retries: given.retries ?? ENDPOINT_DEFAULTS.retries,
      updated_at: new Date().toISOString(),
    };
    const sealed = secret ? await seal(secret, { account: this.#account, name, url }, this.#key) : null;
    // Carrying a secret to another URL would let whoever holds the account's key read it there.
    const kept = sql`CASE WHEN ${endpoints.url} = ${url} THEN ${endpoints.sealed_secret} END`;
    const write = this.#db
      .insert(endpoints)
      .values({ ...settings, account_id: this.#account, name, sealed_secret: sealed })
      .onConflictDoUpdate({
        target: [endpoints.account_id, endpoints.name],
        set: { ...settings, sealed_secret: sealed ?? kept },
      });
    return this.#changed(name, await written(write.returning(), "the endpoint"));
  }

  async remove(name: string): Promise<Endpoint> {
    const write = this.#db.delete(endpoints).where(this.#named(name));
    return this.#changed(name, await written(write.returning(), "the endpoint's removal"));
  }

  async find(name: string): Promise<Endpoint> {
    const [row] = await this.#db.select().from(endpoints).where(this.#named(name));
    if (!row) throw missing("not_found", name, "name");
    return shown(row);
  }

  async list(): Promise<Endpoint[]> {
    const own = eq(endpoints.account_id, this.#account);
    return (await this.#db.select().from(endpoints).where(own).orderBy(endpoints.name)).map(shown);
  }

  #changed(name: string, [row]: Row[]): Endpoint {
    if (!row) throw missing("not_found", name, "name");
    this.#recent.forget(name);
    return shown(row);
  }

  #named(name: string): ReturnType<typeof and> {
    return and(eq(endpoints.account_id, this.#account), eq(endpoints.name, name));
  }
}

function shown({ account_id, sealed_secret, ...settings }: Row): Endpoint {
  return { ...settings, has_secret: sealed_secret !== null };
}

function missing(code: "not_found" | "invalid_request", name: string, param: string): RequestError {
  const remedy = 'Add one with "rewardline endpoints add" or POST /v1/endpoints.';
  return new RequestError(code, `There is no endpoint ${JSON.stringify(name.slice(0, 80))}. ${remedy}`, param);
}
