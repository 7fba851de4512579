import { and, count, desc, eq, gt, gte, inArray, lt, ne, type SQL, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import type { PlannedShard, StoredResults } from "../../shared/file-protocol.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import type { PageQuery } from "../../shared/schemas/jobs.ts";
import { batches, shards } from "../db/job-tables.ts";
import { notFound } from "../jobs/refusals.ts";

export type BatchRecord = typeof batches.$inferSelect;
export type ShardRecord = typeof shards.$inferSelect;
export type BatchChanges = Partial<typeof batches.$inferInsert>;

export const BATCH_PREFIX = "batch";
const SHARDS_A_STATEMENT = 4096;
const IS_UNENDED = inArray(batches.status, ["queued", "running", "paused"]);

/** An account's batches and their shards, in D1. Writes are returned unsent, to be awaited or to join a transaction. */
export class BatchRecords {
  readonly #db: DrizzleD1Database;
  readonly #own: SQL;

  constructor(db: D1Database, account: string) {
    this.#db = drizzle(db);
    this.#own = eq(batches.account_id, account);
  }

  get(id: string): Promise<BatchRecord | undefined> {
    return this.#db
      .select()
      .from(batches)
      .where(and(this.#own, eq(batches.id, id)))
      .get();
  }

  async find(id: string): Promise<BatchRecord> {
    const record = await this.get(id);
    if (record && record.status !== "deleting") return record;
    throw notFound("batch", id, "batch_id");
  }

  page({ before, limit = 100 }: PageQuery): Promise<BatchRecord[]> {
    const earlier = before === undefined ? undefined : lt(batches.sequence, before);
    const wanted = and(this.#own, ne(batches.status, "deleting"), earlier);
    return this.#db.select().from(batches).where(wanted).orderBy(desc(batches.sequence)).limit(limit);
  }

  /** The id of some batch of a dataset. */
  async oneOf(dataset: string, which: "unended" | "any"): Promise<string | undefined> {
    const status = which === "any" ? ne(batches.status, "deleting") : IS_UNENDED;
    const wanted = and(this.#own, eq(batches.dataset_id, dataset), status);
    return (await this.#db.select({ id: batches.id }).from(batches).where(wanted).limit(1).get())?.id;
  }

  /** Before a batch is created, or with `added` 0, before one that has ended is started again. */
  async refuseTooMany(added = 1): Promise<void> {
    const counts = { all: count(), unended: sql<number>`count(*) FILTER (WHERE ${IS_UNENDED})` };
    const [{ all = 0, unended = 0 } = {}] = await this.#db.select(counts).from(batches).where(this.#own);
    if (all + added <= LIMITS.batches && unended < LIMITS.unendedBatches) return;
    const limits = `${formatCount(LIMITS.batches)} batches, of which ${LIMITS.unendedBatches} have not ended`;
    throw new RequestError("limit_exceeded", `An account can have ${limits}. Cancel or delete one.`);
  }

  insert(record: Omit<BatchRecord, "sequence">) {
    return this.#db.insert(batches).values(record).onConflictDoNothing();
  }

  /** It changes nothing unless the status is still the one that was read. */
  update({ id, status }: Pick<BatchRecord, "id" | "status">, changes: BatchChanges) {
    return this.#db
      .update(batches)
      .set(changes)
      .where(and(this.#own, eq(batches.id, id), eq(batches.status, status)));
  }

  /** With one statement for many rows, since D1 binds only 100 values. */
  async insertShards(record: BatchRecord, planned: PlannedShard[], changes: BatchChanges): Promise<void> {
    const statements = [];
    for (let start = 0; start < planned.length; start += SHARDS_A_STATEMENT) {
      const values = sql`SELECT ${record.id}, ${start} + key, value ->> 'first_row', value ->> 'last_row', value ->> 'rows',
        value ->> 'bytes', 1, 0, NULL, 0, 0, 0 FROM json_each(${JSON.stringify(planned.slice(start, start + SHARDS_A_STATEMENT))})`;
      statements.push(this.#db.insert(shards).select(values));
    }
    await this.#db.batch([this.update(record, changes), ...statements]);
  }

  pendingShards(id: string, limit: number): Promise<ShardRecord[]> {
    const wanted = and(eq(shards.batch_id, id), sql`${shards.is_pending}`);
    return this.#db.select().from(shards).where(wanted).orderBy(shards.number).limit(limit);
  }

  /** Those that have any of the rows from `from` up to `end`, which is exclusive. */
  shardsWithin(id: string, from = 0, end = Number.MAX_SAFE_INTEGER): Promise<StoredResults["shards"]> {
    const wanted = and(eq(shards.batch_id, id), gte(shards.last_row, from), lt(shards.first_row, end));
    const query = this.#db.select({ number: shards.number, results: shards.results }).from(shards).where(wanted);
    return this.#db.values(query.orderBy(shards.number));
  }

  /** Harmless when run twice, as its round has then passed. */
  recordShard(shard: ShardRecord, outcome: Pick<ShardRecord, "results" | "scored" | "failed" | "cost_micros">) {
    const { batch_id, number, round } = shard;
    return this.#db
      .update(shards)
      .set({ ...outcome, cost_micros: shard.cost_micros + outcome.cost_micros, is_pending: false, round: round + 1 })
      .where(and(eq(shards.batch_id, batch_id), eq(shards.number, number), eq(shards.round, round)));
  }

  async reopenFailedShards(record: BatchRecord, changes: BatchChanges): Promise<void> {
    const failed = and(eq(shards.batch_id, record.id), gt(shards.failed, 0));
    await this.#db.batch([
      this.#db.update(shards).set({ is_pending: true }).where(failed),
      this.update(record, changes),
      this.#db.update(batches).set({ paced_rows: batches.rows_done }).where(eq(batches.id, record.id)),
    ]);
  }

  async remove(id: string): Promise<void> {
    const db = this.#db;
    await db.batch([db.delete(shards).where(eq(shards.batch_id, id)), db.delete(batches).where(eq(batches.id, id))]);
  }
}
