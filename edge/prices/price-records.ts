import { eq, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import { DEFAULT_PRICES } from "../../shared/money/pricing.ts";
import type { Offer, Prices, SetPricesRequest } from "../../shared/schemas/prices.ts";
import { offers, prices } from "../db/money-tables.ts";
import { Recent } from "../db/recent.ts";
import { written } from "../db/write.ts";

export type OwnOffer = Required<Offer> & { model: string };

export interface Tariff {
  prices: Prices;
  /** By name. */
  offers: Map<string, OwnOffer>;
}

/** Every account remembers the prices this long. A change waits as long, so that it holds everywhere once answered. */
const LIFETIME_MS = 1000;

/** What is on offer, and for how much. */
export class PriceRecords {
  readonly #db: DrizzleD1Database;
  readonly #recent = new Recent<Promise<Tariff>>(LIFETIME_MS);

  constructor(db: D1Database) {
    this.#db = drizzle(db);
  }

  current(): Promise<Tariff> {
    return this.#recent.through("", async () => {
      const [set, offered] = await this.#db.batch([
        this.#db.select().from(prices),
        this.#db.select().from(offers).orderBy(offers.name),
      ]);
      const general = {
        ...DEFAULT_PRICES,
        ...Object.fromEntries(set.map((row) => [row.item, row.micros_per_million])),
      };
      const filled = offered.map((offer): [string, OwnOffer] => [offer.name, { ...offer, ...ownOr(offer, general) }]);
      return { prices: { ...general, ...ownOr({}, general) }, offers: new Map(filled) };
    });
  }

  async set(given: SetPricesRequest): Promise<Tariff> {
    refuseDearCache(given, (await this.current()).prices);
    const rows = Object.entries(given).flatMap(([item, micros_per_million]) =>
      micros_per_million == null ? [] : [{ item: item as keyof Prices, micros_per_million }],
    );
    if (rows.length === 0) return this.current();
    const set = { micros_per_million: sql`excluded.micros_per_million` };
    await this.#change(this.#db.insert(prices).values(rows).onConflictDoUpdate({ target: prices.item, set }));
    return this.current();
  }

  async offer(row: typeof offers.$inferSelect): Promise<OwnOffer> {
    const general = (await this.current()).prices;
    refuseDearCache(row, general);
    await this.#change(this.#db.insert(offers).values(row).onConflictDoUpdate({ target: offers.name, set: row }));
    return { ...row, ...ownOr(row, general) };
  }

  async withdraw(name: string): Promise<OwnOffer> {
    const offer = (await this.current()).offers.get(name);
    if (!offer) throw new RequestError("not_found", `${JSON.stringify(name.slice(0, 80))} is not on offer.`, "name");
    await this.#change(this.#db.delete(offers).where(eq(offers.name, name)));
    return offer;
  }

  async #change(write: PromiseLike<unknown>): Promise<void> {
    await written(write, "the prices");
    await scheduler.wait(LIFETIME_MS);
    this.#recent.forget("");
  }
}

/** A cached token never costs more than a computed one, which is what lets a hold ignore the cache. */
function ownOr(own: SetPricesRequest, general: Prices): Pick<Prices, "input_tokens" | "cached_tokens"> {
  const input_tokens = own.input_tokens ?? general.input_tokens;
  return { input_tokens, cached_tokens: Math.min(own.cached_tokens ?? general.cached_tokens, input_tokens) };
}

function refuseDearCache(given: SetPricesRequest, general: Prices): void {
  if ((given.cached_tokens ?? 0) <= (given.input_tokens ?? general.input_tokens)) return;
  throw new RequestError("invalid_request", "cached_tokens: it cannot be more than input_tokens.", "cached_tokens");
}
