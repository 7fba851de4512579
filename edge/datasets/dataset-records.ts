import { and, desc, eq, lt, notInArray, type SQL, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import type { StoredFile, Survey } from "../../shared/file-protocol.ts";
import { formatBytes, formatCount, LIMITS } from "../../shared/limits.ts";
import type { PageQuery } from "../../shared/schemas/jobs.ts";
import { randomId } from "../db/ids.ts";
import { datasetFiles, datasets } from "../db/job-tables.ts";
import { OPERATOR } from "../env.ts";
import { notFound } from "../jobs/refusals.ts";
import type { Transaction } from "../ledger/transaction.ts";

export type DatasetRecord = typeof datasets.$inferSelect;
type Changes = Partial<typeof datasets.$inferInsert>;
type Counts = Pick<Survey, "rows" | "bad_rows" | "completions">;

export const DATASET_PREFIX = "ds";
const FILES_A_STATEMENT = 500;

/** An account's datasets, in D1. Writes are returned unsent, to be awaited or to join a transaction. */
export class DatasetRecords {
  readonly #db: DrizzleD1Database;
  readonly #account: string;
  readonly #own: SQL;
  readonly #users = new Map<string, number>();

  constructor(db: D1Database, account: string) {
    this.#db = drizzle(db);
    this.#account = account;
    this.#own = eq(datasets.account_id, account);
  }

  get(id: string): Promise<DatasetRecord | undefined> {
    return this.#db
      .select()
      .from(datasets)
      .where(and(this.#own, eq(datasets.id, id)))
      .get();
  }

  async find(id: string, param = "dataset_id"): Promise<DatasetRecord> {
    const record = await this.get(id);
    if (record && record.status !== "receiving" && record.status !== "deleting") return record;
    throw notFound("dataset", id, param);
  }

  /** Until the transaction ends, the dataset cannot be deleted, completed or given another mapping. */
  use(id: string, transaction: Transaction): void {
    this.#users.set(id, (this.#users.get(id) ?? 0) + 1);
    transaction.afterwards(() => {
      const left = (this.#users.get(id) ?? 0) - 1;
      if (left > 0) this.#users.set(id, left);
      else this.#users.delete(id);
    });
  }

  isInUse(id: string): boolean {
    return this.#users.has(id);
  }

  page({ before, limit = 100 }: PageQuery): Promise<DatasetRecord[]> {
    const earlier = before === undefined ? undefined : lt(datasets.sequence, before);
    const wanted = and(this.#own, notInArray(datasets.status, ["receiving", "deleting"]), earlier);
    return this.#db.select().from(datasets).where(wanted).orderBy(desc(datasets.sequence)).limit(limit);
  }

  /** The bytes that a new dataset, or one that has `bytes` already, can take. Refuses a dataset too many. */
  async room(bytes?: number): Promise<number> {
    if (bytes === undefined && (await this.#db.$count(datasets, this.#own)) >= LIMITS.datasets) {
      throw new RequestError(
        "limit_exceeded",
        `An account can have ${formatCount(LIMITS.datasets)} datasets. Delete one.`,
      );
    }
    return Math.min(LIMITS.datasetBytes - (bytes ?? 0), await this.#accountRoom());
  }

  /** For bytes that have been written and not yet recorded. Others may have taken the room meanwhile. */
  async refuseOverflow(bytes: number): Promise<void> {
    const room = await this.#accountRoom();
    if (bytes > room) throw tooLarge(room);
  }

  async #accountRoom(): Promise<number> {
    if (this.#account === OPERATOR) return Infinity;
    const copies = sql`(SELECT total(copied_bytes) FROM batches WHERE dataset_id = datasets.id)`;
    const [stored] = await this.#db
      .select({ bytes: sql<number>`total(bytes + ${copies})` })
      .from(datasets)
      .where(this.#own);
    return LIMITS.storedBytes - (stored?.bytes ?? 0);
  }

  /** A record for `insert`. */
  draft(
    given: Pick<DatasetRecord, "name" | "status" | "given_mapping" | "due_at"> & Changes,
  ): Omit<DatasetRecord, "sequence"> {
    return {
      ...{ id: randomId(DATASET_PREFIX), account_id: this.#account, created_at: new Date().toISOString() },
      ...{ error: null, source: null, mapping: null, problems: [], warnings: [] },
      ...{ files: 0, bytes: 0, rows: 0, bad_rows: 0, completions: 0 },
      ...given,
    };
  }

  insert(record: Omit<DatasetRecord, "sequence">) {
    return this.#db.insert(datasets).values(record).onConflictDoNothing();
  }

  /** It changes nothing unless the status is still `from`. */
  update(id: string, from: DatasetRecord["status"], changes: Changes) {
    return this.#db
      .update(datasets)
      .set(changes)
      .where(and(this.#own, eq(datasets.id, id), eq(datasets.status, from)));
  }

  insertFile(dataset_id: string, file: StoredFile & Partial<Counts>) {
    return this.#db
      .insert(datasetFiles)
      .values({ ...file, dataset_id })
      .onConflictDoNothing();
  }

  /** With one statement for many rows, since D1 binds only 100 values. */
  async insertFiles(id: string, files: StoredFile[], warnings: string[]): Promise<void> {
    const statements = [];
    for (let start = 0; start < files.length; start += FILES_A_STATEMENT) {
      const values = sql`SELECT NULL, ${id}, value ->> 'name', value ->> 'blob', value ->> 'bytes', value ->> 'part_bytes', 0, 0, 0
        FROM json_each(${JSON.stringify(files.slice(start, start + FILES_A_STATEMENT))}) ORDER BY key`;
      statements.push(this.#db.insert(datasetFiles).select(values));
    }
    await this.#db.batch([this.update(id, "processing", { warnings }), ...statements]);
  }

  /** The first `limit`, in the order of their rows. */
  files(id: string, limit: number): Promise<StoredFile[]> {
    const { name, blob, bytes, part_bytes, dataset_id, sequence } = datasetFiles;
    return this.#db
      .select({ name, blob, bytes, part_bytes })
      .from(datasetFiles)
      .where(eq(dataset_id, id))
      .orderBy(sequence)
      .limit(limit);
  }

  async remove(id: string): Promise<void> {
    const db = this.#db;
    await db.batch([
      db.delete(datasetFiles).where(eq(datasetFiles.dataset_id, id)),
      db.delete(datasets).where(eq(datasets.id, id)),
    ]);
  }
}

export function tooLarge(roomBytes: number): RequestError {
  const limits = `A dataset can have ${formatBytes(LIMITS.datasetBytes)}, and an account ${formatBytes(LIMITS.storedBytes)}`;
  return new RequestError(
    "limit_exceeded",
    `${limits}, which leaves ${formatBytes(Math.max(0, roomBytes))}. Split the file, or delete a dataset or a batch.`,
  );
}
