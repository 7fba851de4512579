import { RequestError } from "../../shared/errors.ts";
import type { ModelSource } from "../../shared/model-name.ts";
import type { OpenBucket } from "../../shared/schemas/buckets.ts";
import { BucketRecords } from "../buckets/bucket-records.ts";
import { Recent } from "../db/recent.ts";
import { type Env, OPERATOR } from "../env.ts";

/** The operator's credentials for the checkpoints in its buckets. They go into a call to a worker, and nowhere else. */
export class ModelBuckets {
  readonly #records: BucketRecords;
  readonly #recent = new Recent<Promise<OpenBucket | undefined>>(1000);

  constructor(env: Env) {
    this.#records = new BucketRecords(env, OPERATOR);
  }

  /** For a call that has to read the bucket. */
  async open(source: ModelSource): Promise<OpenBucket | undefined> {
    return source.kind === "s3" ? (await this.#records.open(source.name, "model")).bucket : undefined;
  }

  /** For a call that a worker with the files can answer, even once the credentials have been removed. */
  async ifStored(source: ModelSource): Promise<OpenBucket | undefined> {
    if (source.kind !== "s3") return undefined;
    return this.#recent.through(source.name, () =>
      this.open(source).catch((error: unknown) => {
        if (!(error instanceof RequestError)) throw error;
        return undefined;
      }),
    );
  }
}
