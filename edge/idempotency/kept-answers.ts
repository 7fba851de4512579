import { and, eq, inArray, lte } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import { randomId } from "../db/ids.ts";
import { keptAnswers } from "../db/money-tables.ts";
import { type Binding, seal, unseal } from "../db/sealing.ts";
import { written } from "../db/write.ts";
import { DAY_MS, HOUR_MS } from "../durations.ts";
import type { Env } from "../env.ts";
import { eachOf, type KeptRow } from "../ledger/ledger-store.ts";

/** An Idempotency-Key, and the request that it came with. */
export interface Claim {
  id: string;
  requestHash: string;
  /** The answer has a key in it, and so is stored encrypted. */
  isSecret: boolean;
}

const LIFETIME_MS = DAY_MS;
/** A longer answer goes to R2. */
const MAX_ROW_CHARACTERS = 16_000;
const MAX_LOOKUPS = 256;
const SWEEP_PAGE = 1000;
const SWEEP_PAGES = 100;

interface Lookup {
  id: string;
  resolve(row: Promise<KeptRow | undefined>): void;
}

/** The answers that were given under an Idempotency-Key. Their rows are written by the ledger, with their charges. */
export class KeptAnswers {
  readonly #env: Pick<Env, "BLOBS" | "SEALING_KEY">;
  readonly #db: DrizzleD1Database;
  readonly #account: string;
  readonly #prefix: string;
  readonly #lookups: Lookup[] = [];
  #isLookingUp = false;

  constructor(env: Pick<Env, "DB" | "BLOBS" | "SEALING_KEY">, account: string) {
    this.#env = env;
    this.#db = drizzle(env.DB);
    this.#account = account;
    this.#prefix = `answers/${account}/`;
  }

  /** Lookups that arrive during one query go together in the next. */
  find(id: string): Promise<KeptRow | undefined> {
    return new Promise((resolve) => {
      this.#lookups.push({ id, resolve });
      void this.#lookUpAll();
    });
  }

  async read({ body, blob }: KeptRow, claim: Claim): Promise<string> {
    const stored = blob === null ? body : await (await this.#env.BLOBS.get(blob))?.text();
    const text = stored && claim.isSecret ? await unseal(stored, bindingOf(claim), this.#env.SEALING_KEY) : stored;
    if (text) return text;
    const message = "The answer to this Idempotency-Key can no longer be read. Send the request under a new one.";
    throw new RequestError("idempotency_conflict", message);
  }

  async rowFor(text: string, claim: Claim): Promise<KeptRow> {
    const stored = claim.isSecret ? await seal(text, bindingOf(claim), this.#env.SEALING_KEY) : text;
    const row = { id: claim.id, request_hash: claim.requestHash, expires_at: Date.now() + LIFETIME_MS };
    if (stored.length <= MAX_ROW_CHARACTERS) return { ...row, body: stored, blob: null };
    // Named by its expiry, so that it is deleted even if its row is never written.
    const blob = this.#prefix + randomId(`${row.expires_at}`);
    await written(this.#env.BLOBS.put(blob, stored), "the answer");
    return { ...row, body: null, blob };
  }

  /** Deletes what has expired. Gives the time until it is next worth doing, or undefined when nothing is left. */
  async sweep(): Promise<number | undefined> {
    const own = eq(keptAnswers.account_id, this.#account);
    const ids = (): ReturnType<DrizzleD1Database["select"]> => this.#db.select({ id: keptAnswers.id });
    for (let page = 0; page < SWEEP_PAGES; page++) {
      const now = Date.now();
      const expired = ids()
        .from(keptAnswers)
        .where(and(own, lte(keptAnswers.expires_at, now)))
        .limit(SWEEP_PAGE);
      const { meta } = await this.#db.delete(keptAnswers).where(inArray(keptAnswers.id, expired));
      if (meta.changes >= SWEEP_PAGE) continue;
      const { objects } = await this.#env.BLOBS.list({ prefix: this.#prefix, limit: SWEEP_PAGE });
      const names = objects.map(({ key }) => key).filter((name) => name < `${this.#prefix}${now}`);
      if (names.length > 0) await this.#env.BLOBS.delete(names);
      if (names.length > 0 && names.length === objects.length) continue;
      const isAnyLeft = objects.length > 0 || (await ids().from(keptAnswers).where(own).limit(1).get());
      return isAnyLeft ? HOUR_MS : undefined;
    }
    return 0;
  }

  async #lookUpAll(): Promise<void> {
    if (this.#isLookingUp) return;
    this.#isLookingUp = true;
    while (this.#lookups.length > 0) {
      const lookups = this.#lookups.splice(0, MAX_LOOKUPS);
      const wanted = inArray(keptAnswers.id, eachOf(lookups.map(({ id }) => id)));
      const finding = this.#db.select().from(keptAnswers).where(wanted).all();
      for (const { id, resolve } of lookups) resolve(finding.then((rows) => rows.find((row) => row.id === id)));
      await finding.catch(() => {});
    }
    this.#isLookingUp = false;
  }
}

function bindingOf({ id, requestHash }: Claim): Binding {
  return { account: "", name: id, url: requestHash };
}
