import { eq } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import type { ModelSource } from "../../shared/model-name.ts";
import type { Model, PullRequest } from "../../shared/schemas/models.ts";
import type { Purpose } from "../../shared/schemas/scorer.ts";
import type { ResolveCall } from "../../shared/worker-protocol.ts";
import { Recent } from "../db/recent.ts";
import { models } from "../db/tables.ts";
import { written } from "../db/write.ts";
import { type Caller, OPERATOR } from "../env.ts";
import type { WorkerCalls } from "../workers/worker-calls.ts";
import type { ModelBuckets } from "./model-buckets.ts";

/** Which revision each model name stands for. First use records it, and only a pull moves it. */
export class ModelRecords {
  readonly #db: DrizzleD1Database;
  readonly #workers: WorkerCalls;
  readonly #buckets: ModelBuckets;
  readonly #recent = new Recent<Model>(10_000);
  readonly #finding = new Map<string, Promise<Model>>();

  constructor(db: D1Database, workers: WorkerCalls, buckets: ModelBuckets) {
    this.#db = drizzle(db);
    this.#workers = workers;
    this.#buckets = buckets;
  }

  async find(source: ModelSource, purpose: Purpose, caller: Caller): Promise<Model> {
    // A model that is refused for one purpose may serve another.
    const key = `${purpose} ${source.name}`;
    const known = this.#recent.get(source.name) ?? this.#finding.get(key);
    if (known) return known;
    const finding = this.#readOrRecord(source, purpose, caller).finally(() => this.#finding.delete(key));
    this.#finding.set(key, finding);
    return finding;
  }

  recorded(source: ModelSource): Promise<Model | undefined> {
    return this.#db.select().from(models).where(eq(models.name, source.name)).get();
  }

  async pull(source: ModelSource, given: PullRequest["description"], caller: Caller): Promise<Model> {
    const description = (given ?? (await this.recorded(source))?.description) || null;
    const model = await this.#resolve({ source, description, purpose: undefined, accept_cached: false }, caller);
    const upsert = this.#db.insert(models).values(model).onConflictDoUpdate({ target: models.name, set: model });
    await written(upsert, "the model's revision");
    this.#recent.set(source.name, model);
    return model;
  }

  async #readOrRecord(source: ModelSource, purpose: Purpose, caller: Caller): Promise<Model> {
    let model = await this.recorded(source);
    if (!model) {
      const resolved = await this.#resolve({ source, description: null, purpose, accept_cached: true }, caller);
      await written(this.#db.insert(models).values(resolved).onConflictDoNothing(), "the model's revision");
      model = (await this.recorded(source)) ?? resolved;
    }
    // A pull that ended meanwhile is newer than what was read.
    model = this.#recent.get(source.name) ?? model;
    this.#recent.set(source.name, model);
    return model;
  }

  /** Goes on when its caller hangs up, since others may be waiting, and a retry should find the download further on. */
  async #resolve(call: Omit<ResolveCall, "type">, caller: Caller): Promise<Model> {
    const { source, description } = call;
    if (caller.account !== OPERATOR) {
      const message = `Only the operator can fetch ${source.name}. Name a model from GET /v1/models.`;
      throw new RequestError("forbidden", message);
    }
    const bucket = await this.#buckets.open(source);
    const resolved = await this.#workers.call(`${caller.requestId}/resolve`, { type: "resolve", ...call, bucket });
    return { name: source.name, ...resolved, description, pulled_at: new Date().toISOString() };
  }
}
