import { and, count, desc, eq, gt, gte, inArray, isNotNull, isNull, lt, ne, type SQL, sql } from "drizzle-orm";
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

export type BatchKind = "batch" | "evaluation";
export type PassTotals = Pick<ShardRecord, "scored" | "failed" | "cost_micros" | "elapsed_ms">;

export const ID_PREFIXES = { batch: "batch", evaluation: "eval" } as const;
export const kindOf = ({ task }: Pick<BatchRecord, "task">): BatchKind => (task === null ? "batch" : "evaluation");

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

  /** The one that a path names, as `batch_id` or `evaluation_id`. */
  async find(kind: BatchKind, inUrl: Record<string, string>): Promise<BatchRecord> {
    const id = inUrl[`${kind}_id`] ?? "";
    const record = await this.get(id);
    if (record && record.status !== "deleting" && kindOf(record) === kind) return record;
    throw notFound(kind, id, `${kind}_id`);
  }

  page(kind: BatchKind, { before, limit = 100 }: PageQuery): Promise<BatchRecord[]> {
    const earlier = before === undefined ? undefined : lt(batches.sequence, before);
    const isOfKind = (kind === "batch" ? isNull : isNotNull)(batches.task);
    const wanted = and(this.#own, ne(batches.status, "deleting"), isOfKind, earlier);
    return this.#db.select().from(batches).where(wanted).orderBy(desc(batches.sequence)).limit(limit);
  }

  /** Some batch or evaluation of a dataset. */
  oneOf(dataset: string, which: "unended" | "any"): Promise<Pick<BatchRecord, "id" | "task"> | undefined> {
    const status = which === "any" ? ne(batches.status, "deleting") : IS_UNENDED;
    const wanted = and(this.#own, eq(batches.dataset_id, dataset), status);
    return this.#db.select({ id: batches.id, task: batches.task }).from(batches).where(wanted).limit(1).get();
  }

  /** Before a batch is created, or with `added` 0, before one that has ended is started again. */
  async refuseTooMany(added = 1): Promise<void> {
    const counts = { all: count(), unended: sql<number>`count(*) FILTER (WHERE ${IS_UNENDED})` };
    const [{ all = 0, unended = 0 } = {}] = await this.#db.select(counts).from(batches).where(this.#own);
    if (all + added <= LIMITS.batches && unended < LIMITS.unendedBatches) return;
    const limits = `${formatCount(LIMITS.batches)} batches and evaluations, of which ${LIMITS.unendedBatches} have not ended`;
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
  async insertShards(record: BatchRecord, passes: PlannedShard[][], changes: BatchChanges): Promise<void> {
    const planned = passes.flatMap((own, pass) => own.map((shard) => ({ ...shard, pass })));
    const statements = [];
    for (let start = 0; start < planned.length; start += SHARDS_A_STATEMENT) {
      const values = sql`SELECT ${record.id}, ${start} + key, value ->> 'first_row', value ->> 'last_row', value ->> 'rows',
        value ->> 'bytes', 1, 0, NULL, 0, 0, 0, value ->> 'pass', 0
        FROM json_each(${JSON.stringify(planned.slice(start, start + SHARDS_A_STATEMENT))})`;
      statements.push(this.#db.insert(shards).select(values));
    }
    await this.#db.batch([this.update(record, changes), ...statements]);
  }

  /** In order. `among` keeps to one pass or to the shards that open a pass, or begins at the last. */
  pendingShards(id: string, limit: number, among?: { pass: number } | "openers" | "last"): Promise<ShardRecord[]> {
    const ofPass = typeof among === "object" ? eq(shards.pass, among.pass) : undefined;
    const kept = among === "openers" ? eq(shards.first_row, 0) : ofPass;
    const wanted = and(eq(shards.batch_id, id), sql`${shards.is_pending}`, kept);
    const order = among === "last" ? desc(shards.number) : shards.number;
    return this.#db.select().from(shards).where(wanted).orderBy(order).limit(limit);
  }

  /** In the order of the passes. */
  totals(id: string): Promise<PassTotals[]> {
    const total = (column: keyof PassTotals) => sql<number>`sum(${shards[column]})`;
    const counts = { scored: total("scored"), failed: total("failed") };
    return this.#db
      .select({ ...counts, cost_micros: total("cost_micros"), elapsed_ms: total("elapsed_ms") })
      .from(shards)
      .where(eq(shards.batch_id, id))
      .groupBy(shards.pass)
      .orderBy(shards.pass);
  }

  /** Those of a pass that have any of the rows from `from` up to `end`, which is exclusive. */
  shardsWithin(id: string, pass: number, from = 0, end = Number.MAX_SAFE_INTEGER): Promise<StoredResults["shards"]> {
    const isWithin = and(gte(shards.last_row, from), lt(shards.first_row, end));
    const wanted = and(eq(shards.batch_id, id), eq(shards.pass, pass), isWithin);
    const query = this.#db.select({ number: shards.number, results: shards.results }).from(shards).where(wanted);
    return this.#db.values(query.orderBy(shards.number));
  }

  /** Harmless when run twice, as its round has then passed. */
  recordShard(shard: ShardRecord, outcome: Pick<ShardRecord, "results"> & PassTotals) {
    const { batch_id, number, round } = shard;
    const sums = {
      cost_micros: shard.cost_micros + outcome.cost_micros,
      elapsed_ms: shard.elapsed_ms + outcome.elapsed_ms,
    };
    return this.#db
      .update(shards)
      .set({ ...outcome, ...sums, is_pending: false, round: round + 1 })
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
