import { and, count, desc, eq, getTableColumns, gt, gte, isNull, lt, ne, type SQL, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import { formatBytes, formatCount, LIMITS } from "../../shared/limits.ts";
import type { PageQuery } from "../../shared/schemas/jobs.ts";
import type { PromptHistory } from "../../shared/search/curve.ts";
import { Recent } from "../db/recent.ts";
import { searches, searchPrompts, searchSteps } from "../db/search-tables.ts";
import { DAY_MS } from "../durations.ts";
import { type Env, OPERATOR } from "../env.ts";
import { notFound } from "../jobs/refusals.ts";
import { SearchMemory } from "./search-memory.ts";
import { SearchTexts } from "./search-texts.ts";
import type { Standing } from "./stored.ts";

export type SearchRecord = typeof searches.$inferSelect;
export type ShownRecord = Omit<SearchRecord, "pins">;
export type StepRecord = typeof searchSteps.$inferSelect;
export type PromptRecord = typeof searchPrompts.$inferSelect;
export type SearchState = Pick<SearchRecord, "status" | "error" | "budget_reached" | "needs" | "due_at" | "ended_at">;

const { pins, ...SHOWN } = getTableColumns(searches);
const HISTORY = { prompts: 500, ms: 30 * DAY_MS };
const MEASURED_SEARCHES = 20;

/** An account's searches, in D1. Writes are returned unsent, to be awaited or to join a transaction. */
export class SearchRecords {
  readonly memory = new SearchMemory();
  readonly texts: SearchTexts;
  readonly #db: DrizzleD1Database;
  readonly #account: string;
  readonly #own: SQL;
  readonly #totals = new Recent<Promise<{ searches: number; bytes: number }>>(10_000);

  constructor({ DB, BLOBS }: Env, account: string) {
    this.texts = new SearchTexts(BLOBS);
    this.#db = drizzle(DB);
    this.#account = account;
    this.#own = eq(searches.account_id, account);
  }

  get(id: string): Promise<SearchRecord | undefined> {
    return this.#db.select().from(searches).where(this.#named(id)).get();
  }

  async find(id: string): Promise<SearchRecord> {
    const record = await this.get(id);
    if (record && record.status !== "deleting") return record;
    throw notFound("search", id, "search_id");
  }

  page({ before, limit = 100 }: PageQuery): Promise<ShownRecord[]> {
    const earlier = before === undefined ? undefined : lt(searches.sequence, before);
    const wanted = and(this.#own, ne(searches.status, "deleting"), earlier);
    return this.#db.select(SHOWN).from(searches).where(wanted).orderBy(desc(searches.sequence)).limit(limit);
  }

  /** Counts a new search in, or with `added` 0, more candidates. Summing every search's row is slow, so it is done once in a while. */
  async admit(bytes: number, added = 1): Promise<void> {
    const totals = await this.#totals.through("", async () => {
      const sums = { searches: count(), bytes: sql<number>`total(${searches.bytes})` };
      return (await this.#db.select(sums).from(searches).where(this.#own).get()) ?? { searches: 0, bytes: 0 };
    });
    const hasRoom = this.#account === OPERATOR || totals.bytes + bytes <= LIMITS.storedBytes;
    if (totals.searches + added > LIMITS.searches || !hasRoom) {
      const limits = `${formatCount(LIMITS.searches)} searches, of ${formatBytes(LIMITS.storedBytes)} in all`;
      throw new RequestError("limit_exceeded", `An account can keep ${limits}. Delete some.`);
    }
    totals.searches += added;
    totals.bytes += bytes;
  }

  async countRunningWithManyPrompts(): Promise<number> {
    const hasMany = sql`${searches.settings} ->> 'prompts' IS NOT NULL`;
    const wanted = and(this.#own, gt(searches.due_at, 0), eq(searches.status, "running"), hasMany);
    return (await this.#db.select({ all: count() }).from(searches).where(wanted).get())?.all ?? 0;
  }

  /** Before any of its blobs is written. Unless `complete` follows, it is removed with them when it is due. */
  begin(id: string, key_id: string, due_at: number) {
    const empty = sql`'{}'`;
    return this.#db.insert(searches).values({
      ...{ id, account_id: this.#account, key_id, status: "deleting", due_at, created_at: "" },
      ...{ settings: empty, standing: empty, pins: empty, workload: "" },
    });
  }

  complete({ id, ...record }: Omit<SearchRecord, "sequence">) {
    return this.#db
      .update(searches)
      .set(record)
      .where(and(this.#named(id), eq(searches.created_at, "")));
  }

  /** It changes nothing once the search has ended, or has taken another step. */
  setState({ id, steps }: Pick<SearchRecord, "id" | "steps">, state: SearchState) {
    const wanted = and(this.#named(id), eq(searches.steps, steps), isNull(searches.ended_at));
    return this.#db.update(searches).set(state).where(wanted);
  }

  /** Whatever step it is at. */
  end(id: string, state: SearchState) {
    return this.#db
      .update(searches)
      .set(state)
      .where(and(this.#named(id), isNull(searches.ended_at)));
  }

  /** Harmless when run twice, or after a later step. */
  addStep(step: StepRecord, totals: Pick<SearchRecord, "standing" | "bytes">, prompts: PromptRecord[]) {
    const rows = sql`SELECT value ->> 'search_id', value ->> 'number', value ->> 'step', value -> 'outcome', value ->> 'pair',
      value ->> 'history', value ->> 'changed_at' FROM json_each(${JSON.stringify(prompts)}) WHERE true`;
    const changed = ["step", "outcome", "pair", "history", "changed_at"];
    return [
      this.#db.insert(searchSteps).values(step).onConflictDoNothing(),
      this.#db
        .update(searches)
        .set({ ...totals, steps: step.number + 1 })
        .where(and(this.#named(step.search_id), eq(searches.steps, step.number))),
      this.#db
        .insert(searchPrompts)
        .select(rows)
        .onConflictDoUpdate({
          target: [searchPrompts.search_id, searchPrompts.number],
          set: Object.fromEntries(changed.map((name) => [name, sql.raw(`excluded.${name}`)])),
          setWhere: sql`excluded.step > ${searchPrompts.step}`,
        }),
    ];
  }

  steps(id: string, from: number, limit: number): Promise<StepRecord[]> {
    const wanted = and(eq(searchSteps.search_id, id), gte(searchSteps.number, from));
    return this.#db.select().from(searchSteps).where(wanted).orderBy(searchSteps.number).limit(limit);
  }

  /** Those with an event from `from` on, and if one is named, with something of that prompt. */
  stepsWithEvents(id: string, from: number, prompt: number | undefined, limit: number): Promise<StepRecord[]> {
    const { search_id, events, drawn, verified, body } = searchSteps;
    const items = sql`json_each(coalesce(${body} -> 'draws', ${body} -> 'verdicts'))`;
    const isOfPrompt =
      prompt === undefined ? undefined : sql`EXISTS (SELECT 1 FROM ${items} WHERE value ->> 'prompt' = ${prompt})`;
    const wanted = and(eq(search_id, id), gt(events, from), sql`${events} > ${drawn} + ${verified}`, isOfPrompt);
    return this.#db.select().from(searchSteps).where(wanted).orderBy(events).limit(limit);
  }

  outcomes(id: string, from: number, end: number): Promise<Pick<PromptRecord, "number" | "outcome">[]> {
    const { search_id, number, outcome } = searchPrompts;
    const wanted = and(eq(search_id, id), gte(number, from), lt(number, end));
    return this.#db.select({ number, outcome }).from(searchPrompts).where(wanted);
  }

  /** The newest first. */
  async histories(pair: string): Promise<PromptHistory[]> {
    const { history, changed_at } = searchPrompts;
    const wanted = and(eq(searchPrompts.pair, pair), gt(changed_at, Date.now() - HISTORY.ms));
    const query = this.#db.select({ history }).from(searchPrompts).where(wanted).orderBy(desc(changed_at));
    return (await query.limit(HISTORY.prompts)).flatMap((row) => row.history ?? []);
  }

  async recentStandings(workload: string): Promise<Standing[]> {
    const wanted = and(this.#own, eq(searches.workload, workload));
    const query = this.#db.select({ standing: searches.standing }).from(searches).where(wanted);
    return (await query.orderBy(desc(searches.sequence)).limit(MEASURED_SEARCHES)).map((row) => row.standing);
  }

  markDeleting(id: string) {
    return this.#db.update(searches).set({ status: "deleting", due_at: Date.now() }).where(this.#named(id));
  }

  async remove(id: string): Promise<void> {
    await this.#db.batch([
      this.#db.delete(searchSteps).where(eq(searchSteps.search_id, id)),
      this.#db.delete(searchPrompts).where(eq(searchPrompts.search_id, id)),
      this.#db.delete(searches).where(this.#named(id)),
    ]);
    this.#totals.forget("");
  }

  #named(id: string): SQL | undefined {
    return and(this.#own, eq(searches.id, id));
  }
}
