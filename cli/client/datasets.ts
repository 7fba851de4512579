import type {
  Appended,
  Dataset,
  DatasetList,
  DatasetRow,
  EmptyDatasetRequest,
  ImportRequest,
} from "../../shared/schemas/datasets.ts";
import type { Deleted, RowRange } from "../../shared/schemas/jobs.ts";
import type { Mapping } from "../../shared/schemas/mapping.ts";
import { appendInParts } from "./append.ts";
import type { CallOptions, CreateOptions, PageOptions, WaitOptions } from "./call-options.ts";
import { segment, withQuery } from "./paths.ts";
import { pollUntil } from "./polling.ts";
import { RewardlineError } from "./rewardline-error.ts";
import { streamBytes, streamRows } from "./streams.ts";
import type { Transport } from "./transport.ts";
import { type UploadOptions, upload } from "./upload.ts";

export interface RowsOptions extends RowRange, CallOptions {
  /** Add each row as its file has it. */
  columns?: boolean | undefined;
}

const pathOf = (id: string, route = ""): string => `/v1/datasets/${segment(id, "id")}${route}`;

/** Stored rows, for batches to score. */
export class DatasetsClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Takes a path, or a file's bytes. It resolves once they are stored, and `wait` once they are read. */
  async upload(file: string | Uint8Array, options: UploadOptions = {}): Promise<Dataset> {
    return upload(this.#transport, file, options);
  }

  /** Copies an `s3://` object or prefix. */
  async import(request: ImportRequest, options: CreateOptions = {}): Promise<Dataset> {
    return this.#transport.post("/v1/datasets/imports", JSON.stringify(request), options);
  }

  /** Makes an empty dataset, to append to. */
  async create(request: EmptyDatasetRequest, options: CreateOptions = {}): Promise<Dataset> {
    return this.#transport.post("/v1/datasets/empty", JSON.stringify(request), options);
  }

  /** Takes any number of rows, and stores them in order. An error's `appendedRows` says how far it came. */
  async append(
    id: string,
    rows: Iterable<unknown> | AsyncIterable<unknown>,
    { signal }: CallOptions = {},
  ): Promise<Appended> {
    return appendInParts(this.#transport, pathOf(id, "/rows"), rows, signal);
  }

  /** Has a ready or failed dataset read again, with another mapping. */
  async remap(id: string, mapping: Mapping, { signal }: CallOptions = {}): Promise<Dataset> {
    return this.#transport.send(pathOf(id, "/mapping"), JSON.stringify(mapping), signal);
  }

  async get(id: string, { signal }: CallOptions = {}): Promise<Dataset> {
    return this.#transport.send(pathOf(id), undefined, signal);
  }

  /** One page, the newest first. */
  async list({ signal, ...query }: PageOptions = {}): Promise<DatasetList> {
    return this.#transport.send(withQuery("/v1/datasets", query), undefined, signal);
  }

  /** Resolves once it is no longer `processing`. That it has `failed` is for the caller to see. */
  async wait(id: string, options: WaitOptions<Dataset> = {}): Promise<Dataset> {
    return pollUntil(this.#transport, pathOf(id), ({ status }) => status !== "processing", options);
  }

  /** The rows that a ready dataset has now, in order. It throws sooner than end short. */
  async *rows(
    id: string,
    { from = 0, limit = Infinity, columns, signal }: RowsOptions = {},
  ): AsyncGenerator<DatasetRow> {
    const { status, rows, error } = await this.get(id, { signal });
    if (status !== "ready") {
      const message = error ? `${id} failed. ${error.message}` : `${id} is ${status}. Wait until it is ready.`;
      throw new RewardlineError({ code: "wrong_status", message });
    }
    const stream = { path: pathOf(id, "/rows"), query: { columns: columns ? "true" : undefined } };
    const end = Math.min(from + limit, rows);
    yield* streamRows<DatasetRow>(this.#transport, { ...stream, from, end, isWhole: true }, signal);
  }

  /** The uploaded bytes. For a dataset of several files, or with appends, JSON Lines of each row's own columns. */
  async *download(id: string, { signal }: CallOptions = {}): AsyncGenerator<Uint8Array> {
    // A stream waits out an outage, and this reports a wrong URL soon.
    await this.get(id, { signal });
    yield* streamBytes(this.#transport, pathOf(id, "/file"), signal);
  }

  async delete(id: string, { signal }: CallOptions = {}): Promise<Deleted> {
    return this.#transport.send(pathOf(id), undefined, signal, "DELETE");
  }
}
