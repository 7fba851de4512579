import { and, desc, eq, getTableColumns, max, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import { fingerprintOf } from "../../shared/fingerprint.ts";
import { formatBytes, formatCount, LIMITS } from "../../shared/limits.ts";
import { SAVED_NAME, type SavedScorer, type SavedScorerList } from "../../shared/schemas/saved-scorers.ts";
import { SCORER_TYPES, type ScorerObject } from "../../shared/schemas/scorer.ts";
import { Recent } from "../db/recent.ts";
import { scorers } from "../db/tables.ts";
import { written } from "../db/write.ts";

const { account_id, ...SHOWN } = getTableColumns(scorers);
/** About what a version takes beside its JSON. */
const ROW_CHARACTERS = 200;

/** An account's saved scorers. Only its Durable Object writes them, so what that remembers is never stale. */
export class SavedScorers {
  readonly #db: DrizzleD1Database;
  readonly #account: string;
  readonly #recent = new Recent<Promise<SavedScorer>>(10_000);
  #lastSave: Promise<unknown> = Promise.resolve();

  constructor(db: D1Database, account: string) {
    this.#db = drizzle(db);
    this.#account = account;
  }

  /** `spelled` is a name, for its latest version, or name@version. */
  find(spelled: string, param: string): Promise<SavedScorer> {
    return this.#recent.through(spelled, async () => {
      const { name, version } = SAVED_NAME.exec(spelled)?.groups ?? {};
      const found = name && (await this.#read(name, version));
      if (found) return found;
      const message =
        `There is no scorer ${JSON.stringify(spelled.slice(0, 80))}. Name a saved one, a type (${SCORER_TYPES.join(", ")}), ` +
        'or a model as "org/name" or by a folder\'s absolute path.';
      throw new RequestError(param === "name" ? "not_found" : "invalid_request", message, param);
    });
  }

  /** Saving what the latest version already is makes no new one, so a retry or a script's second run is harmless. */
  save(name: string, scorer: ScorerObject): Promise<SavedScorer> {
    const saving = this.#lastSave.then(async () => {
      if (JSON.stringify(scorer).length > LIMITS.savedScorerCharacters) {
        throw new RequestError(
          "limit_exceeded",
          `A saved scorer can have ${formatCount(LIMITS.savedScorerCharacters)} characters of JSON.`,
          "scorer",
        );
      }
      const latest = await this.#read(name);
      if (latest && (await identityOf(latest.scorer)) === (await identityOf(scorer))) return latest;
      await this.#refuseWhenFull();
      const saved = { name, version: (latest?.version ?? 0) + 1, created_at: new Date().toISOString(), scorer };
      await written(this.#db.insert(scorers).values({ ...saved, account_id: this.#account }), "the scorer");
      this.#recent.set(name, Promise.resolve(saved));
      return saved;
    });
    this.#lastSave = saving.catch(() => {});
    return saving;
  }

  list(): Promise<SavedScorerList["scorers"]> {
    // SQLite takes the other columns from the row that has the maximum.
    const columns = {
      name: scorers.name,
      version: sql<number>`${max(scorers.version)}`,
      created_at: scorers.created_at,
    };
    return this.#db
      .select(columns)
      .from(scorers)
      .where(eq(account_id, this.#account))
      .groupBy(scorers.name)
      .orderBy(scorers.name);
  }

  /** The database is every account's, and a full one could store no charge. */
  async #refuseWhenFull(): Promise<void> {
    const size = sql<number | null>`sum(length(${scorers.scorer}) + ${ROW_CHARACTERS})`;
    const [own] = await this.#db.select({ size }).from(scorers).where(eq(account_id, this.#account));
    if ((own?.size ?? 0) < LIMITS.savedCharacters) return;
    const message = `An account can save ${formatBytes(LIMITS.savedCharacters)} of scorers. Send this one with each request.`;
    throw new RequestError("limit_exceeded", message, "scorer");
  }

  #read(name: string, version?: string): Promise<SavedScorer | undefined> {
    const wanted = and(
      eq(account_id, this.#account),
      eq(scorers.name, name),
      version ? eq(scorers.version, Number(version)) : undefined,
    );
    return this.#db.select(SHOWN).from(scorers).where(wanted).orderBy(desc(scorers.version)).limit(1).get();
  }
}

/** The order of keys does not count, except that of components, which a formula's list `components` follows. */
function identityOf(scorer: ScorerObject): Promise<string> {
  const ordered = (key: string, value: unknown): unknown =>
    key === "components" && typeof value === "object" && value ? Object.entries(value) : value;
  return fingerprintOf(JSON.parse(JSON.stringify(scorer, ordered)));
}
