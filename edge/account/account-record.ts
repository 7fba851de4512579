import { eq } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import type { Account, UpdateAccountRequest } from "../../shared/schemas/accounts.ts";
import { Recent } from "../db/recent.ts";
import { accounts } from "../db/tables.ts";
import { written } from "../db/write.ts";

/** An account's own row. Only its Durable Object changes it, so a suspension or a new limit holds at once. */
export class AccountRecord {
  readonly #db: DrizzleD1Database;
  readonly #id: string;
  readonly #recent = new Recent<Promise<Account>>(60_000);

  constructor(db: D1Database, id: string) {
    this.#db = drizzle(db);
    this.#id = id;
  }

  get(): Promise<Account> {
    return this.#recent.through(this.#id, async () => {
      const row = await this.#db.select().from(accounts).where(eq(accounts.id, this.#id)).get();
      if (row) return row;
      const message = `There is no account ${JSON.stringify(this.#id.slice(0, 80))}. GET /v1/accounts lists their ids.`;
      throw new RequestError("not_found", message, "id");
    });
  }

  async exists(): Promise<boolean> {
    return (await this.#db.$count(accounts, eq(accounts.id, this.#id))) > 0;
  }

  async update(given: UpdateAccountRequest): Promise<Account> {
    const changes = Object.entries(given).filter(([, value]) => value != null);
    if (changes.length > 0) {
      const write = this.#db.update(accounts).set(Object.fromEntries(changes)).where(eq(accounts.id, this.#id));
      await written(write, "the account").finally(() => this.#recent.forget(this.#id));
    }
    return this.get();
  }
}
