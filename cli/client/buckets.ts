import type { AddBucketRequest, Bucket, BucketList } from "../../shared/schemas/buckets.ts";
import type { CallOptions } from "./call-options.ts";
import { segment } from "./paths.ts";
import type { Transport } from "./transport.ts";

export class BucketsClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Stores the credentials for `s3://NAME/`, in place of any earlier ones. The bucket is not called yet. */
  async add(request: AddBucketRequest, { signal }: CallOptions = {}): Promise<Bucket> {
    return this.#transport.send("/v1/buckets", JSON.stringify(request), signal);
  }

  async list({ signal }: CallOptions = {}): Promise<BucketList> {
    return this.#transport.send("/v1/buckets", undefined, signal);
  }

  /** Forgets the credentials. The bucket itself is not touched. */
  async remove(name: string, { signal }: CallOptions = {}): Promise<Bucket> {
    return this.#transport.send(`/v1/buckets/${segment(name, "name")}`, undefined, signal, "DELETE");
  }
}
