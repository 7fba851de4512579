import { and, eq, ne } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import type { S3Place } from "../../shared/file-protocol.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { type AddBucketRequest, type Bucket, splitS3Url } from "../../shared/schemas/buckets.ts";
import { buckets } from "../db/job-tables.ts";
import { type Binding, seal, unseal } from "../db/sealing.ts";
import { written } from "../db/write.ts";
import type { Env } from "../env.ts";

type Row = typeof buckets.$inferSelect;

/** An account's credentials for its own S3 buckets. */
export class BucketRecords {
  readonly #db: DrizzleD1Database;
  readonly #account: string;
  readonly #key: string | undefined;

  constructor(env: Env, account: string) {
    this.#db = drizzle(env.DB);
    this.#account = account;
    this.#key = env.SEALING_KEY;
  }

  /** With the bucket's secret in the clear, for a call to the worker. */
  async open(url: string, param: string): Promise<S3Place> {
    const { bucket: name, key } = splitS3Url(url);
    const row = await this.#db.select().from(buckets).where(this.#named(name)).get();
    if (!row) throw missing("invalid_request", name, param);
    const secrets = await unseal(row.sealed_secret, this.#bindingOf(row), this.#key);
    if (secrets === undefined) {
      const message = `The secret of ${name} does not open with the platform's key. Add the bucket again.`;
      throw new RequestError("invalid_request", message, param);
    }
    const { updated_at, ...settings } = shown(row);
    return { bucket: { ...settings, ...JSON.parse(secrets) }, key };
  }

  async add({ name, secret_access_key, session_token, ...given }: AddBucketRequest): Promise<Bucket> {
    const others = and(eq(buckets.account_id, this.#account), ne(buckets.name, name));
    if ((await this.#db.$count(buckets, others)) >= LIMITS.buckets) {
      const message = `An account can have ${formatCount(LIMITS.buckets)} buckets. Remove one.`;
      throw new RequestError("limit_exceeded", message);
    }
    const bucket: Bucket = {
      name,
      endpoint: given.endpoint ? new URL(given.endpoint).href : null,
      region: given.region ?? "us-east-1",
      access_key_id: given.access_key_id,
      updated_at: new Date().toISOString(),
    };
    const secrets = JSON.stringify({ secret_access_key, session_token: session_token ?? undefined });
    const set = { ...bucket, sealed_secret: await seal(secrets, this.#bindingOf(bucket), this.#key) };
    const write = this.#db
      .insert(buckets)
      .values({ ...set, account_id: this.#account })
      .onConflictDoUpdate({ target: [buckets.account_id, buckets.name], set });
    await written(write, "the bucket");
    return bucket;
  }

  async remove(name: string): Promise<Bucket> {
    const [row] = await written(this.#db.delete(buckets).where(this.#named(name)).returning(), "the bucket's removal");
    if (!row) throw missing("not_found", name, "name");
    return shown(row);
  }

  async list(): Promise<Bucket[]> {
    const own = eq(buckets.account_id, this.#account);
    return (await this.#db.select().from(buckets).where(own).orderBy(buckets.name)).map(shown);
  }

  #named(name: string): ReturnType<typeof and> {
    return and(eq(buckets.account_id, this.#account), eq(buckets.name, name));
  }

  #bindingOf({ name, endpoint }: Bucket): Binding {
    return { account: this.#account, name: `s3://${name}`, url: endpoint ?? "" };
  }
}

function shown({ account_id, sealed_secret, ...settings }: Row): Bucket {
  return settings;
}

function missing(code: "not_found" | "invalid_request", name: string, param: string): RequestError {
  const remedy = 'Add its credentials with "rewardline buckets add" or POST /v1/buckets.';
  return new RequestError(code, `There is no bucket ${JSON.stringify(name.slice(0, 80))}. ${remedy}`, param);
}
