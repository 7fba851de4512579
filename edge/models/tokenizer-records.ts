import { eq } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import type { ModelSource } from "../../shared/model-name.ts";
import { Recent } from "../db/recent.ts";
import { tokenizers } from "../db/tables.ts";
import { written } from "../db/write.ts";
import { type Caller, OPERATOR } from "../env.ts";
import type { WorkerCalls } from "../workers/worker-calls.ts";
import type { ModelBuckets } from "./model-buckets.ts";

export type TokenizerRecord = typeof tokenizers.$inferSelect;

/** Which revision of a tokenizer a name stands for. Its first use decides; another is named with `@revision`. */
export class TokenizerRecords {
  readonly #db: DrizzleD1Database;
  readonly #workers: WorkerCalls;
  readonly #buckets: ModelBuckets;
  readonly #recent = new Recent<Promise<TokenizerRecord>>(60_000);

  constructor(db: D1Database, workers: WorkerCalls, buckets: ModelBuckets) {
    this.#db = drizzle(db);
    this.#workers = workers;
    this.#buckets = buckets;
  }

  async find(source: ModelSource, caller: Caller): Promise<TokenizerRecord> {
    return this.#recent.through(source.name, async () => {
      const isOperator = caller.account === OPERATOR;
      // A folder or a bucket is the operator's own, and is taken as it is now. A change shows in the fingerprint.
      const recorded = (): Promise<TokenizerRecord | undefined> =>
        this.#db.select().from(tokenizers).where(eq(tokenizers.name, source.name)).get();
      const known = source.kind === "hub" && (await recorded());
      if (known) return known;
      if (!isOperator)
        throw new RequestError(
          "forbidden",
          `Only the operator can first use the tokenizer ${source.name}. Send "token_count" instead.`,
        );
      const bucket = await this.#buckets.open(source);
      const call = {
        type: "count",
        source,
        bucket,
        pinned: undefined,
        may_download: true,
        texts: [] as string[],
      } as const;
      const { revision, digest } = await this.#workers.call(`${caller.requestId}/tokenizer/${source.name}`, call);
      const record = { name: source.name, revision, digest };
      if (source.kind === "hub")
        await written(this.#db.insert(tokenizers).values(record).onConflictDoNothing(), "the tokenizer's revision");
      return record;
    });
  }
}
