import {
  type Batch,
  type BatchEstimate,
  type Exported,
  type ExportRequest,
  hasEnded,
  type ResultLine,
  type ResumeRequest,
} from "../../shared/schemas/batches.ts";
import type { Deleted, RowRange } from "../../shared/schemas/jobs.ts";
import type { CallOptions, CreateOptions, PageOptions, WaitOptions } from "./call-options.ts";
import { segment, withQuery } from "./paths.ts";
import { pollDelayMs, pollUntil } from "./polling.ts";
import { RewardlineError } from "./rewardline-error.ts";
import { type RowStream, streamRows } from "./streams.ts";
import { pause, type Transport } from "./transport.ts";

export interface ResultsOptions extends RowRange, CallOptions {
  /** Go on until the batch ends, which is the default. Should it pause, the error `batch_paused` follows the rows that it finished. */
  follow?: boolean | undefined;
}

/** The routes that batches and evaluations share. Only `pause` and `cancel` stop one, and no signal does. */
export abstract class JobsClient<Request, Job extends Batch, List> {
  readonly #transport: Transport;
  readonly #root: string;

  constructor(transport: Transport, root: string) {
    this.#transport = transport;
    this.#root = root;
  }

  protected pathOf(id: string, route = ""): string {
    return `${this.#root}/${segment(id, "id")}${route}`;
  }

  async create(request: Request, options: CreateOptions = {}): Promise<Job> {
    return this.#transport.post(this.#root, JSON.stringify(request), options);
  }

  /** Quotes what `create` would cost, and groups the rows as it would. It is free. */
  async estimate(request: Request, { signal }: CallOptions = {}): Promise<BatchEstimate> {
    return this.#transport.send(`${this.#root}/estimate`, JSON.stringify(request), signal);
  }

  async get(id: string, { signal }: CallOptions = {}): Promise<Job> {
    return this.#transport.send(this.pathOf(id), undefined, signal);
  }

  /** One page, the newest first. */
  async list({ signal, ...query }: PageOptions = {}): Promise<List> {
    return this.#transport.send(withQuery(this.#root, query), undefined, signal);
  }

  /** Resolves once it has ended or is paused, so look at its `status`. */
  async wait(id: string, options: WaitOptions<Job> = {}): Promise<Job> {
    return pollUntil(
      this.#transport,
      this.pathOf(id),
      (batch) => hasEnded(batch) || batch.status === "paused",
      options,
    );
  }

  /**
   * A line for each row, in order. It throws sooner than end short, but with `follow: false` a batch that has not
   * ended gives only the rows that are finished so far.
   */
  results(id: string, options: ResultsOptions = {}): AsyncGenerator<ResultLine> {
    return this.resultLines(id, options, {});
  }

  protected async *resultLines(
    id: string,
    { from = 0, limit = Infinity, follow = true, signal }: ResultsOptions,
    query: RowStream["query"],
  ): AsyncGenerator<ResultLine> {
    let [next, readAt] = [from, 0];
    // The status is read first, so that a batch which ends meanwhile gets another round.
    let batch = await this.get(id, { signal });
    for (let polls = 0; ; polls++) {
      const isWhole = hasEnded(batch);
      if (isWhole && batch.groups === null) {
        const message = `${id} ended before its rows were grouped, so it has no results. ${batch.error?.message ?? ""}`;
        throw new RewardlineError({ code: "wrong_status", message: message.trim() });
      }
      const end = Math.min(from + limit, isWhole ? batch.progress.rows : Infinity);
      const stream = { path: this.pathOf(id, "/results"), query, from: next, end, isWhole };
      // With group_by each read goes through all that is finished, so it waits until that has doubled.
      const isTooSoon = batch.status === "running" && batch.group_by !== null && batch.progress.rows_done < 2 * readAt;
      if (!isTooSoon) readAt = batch.progress.rows_done;
      for await (const line of isTooSoon ? [] : streamRows<ResultLine>(this.#transport, stream, signal)) {
        next++;
        yield line;
      }
      if (next >= end || !follow) return;
      if (batch.status === "paused") {
        const message = `${id} is paused. ${batch.error?.message ?? "Resume it to go on."}`;
        throw new RewardlineError({ code: "batch_paused", message });
      }
      await pause(pollDelayMs(polls), signal);
      batch = await this.#transport.poll<Job>(this.pathOf(id), signal);
    }
  }

  async pause(id: string, { signal }: CallOptions = {}): Promise<Job> {
    return this.#transport.send(this.pathOf(id, "/pause"), undefined, signal, "POST");
  }

  /** Without `max_cost_micros` the cap stays as it is. */
  async resume(id: string, request: ResumeRequest = {}, { signal }: CallOptions = {}): Promise<Job> {
    return this.#transport.send(this.pathOf(id, "/resume"), JSON.stringify(request), signal);
  }

  /** What has finished is kept, and paid for. */
  async cancel(id: string, { signal }: CallOptions = {}): Promise<Job> {
    return this.#transport.send(this.pathOf(id, "/cancel"), undefined, signal, "POST");
  }

  /** Scores only the rows that failed, again. */
  async retry(id: string, { signal }: CallOptions = {}): Promise<Job> {
    return this.#transport.send(this.pathOf(id, "/retry"), undefined, signal, "POST");
  }

  /** Writes the results to an `s3://` object, as JSON Lines. */
  async export(id: string, request: ExportRequest, { signal }: CallOptions = {}): Promise<Exported> {
    return this.#transport.send(this.pathOf(id, "/export"), JSON.stringify(request), signal);
  }

  async delete(id: string, { signal }: CallOptions = {}): Promise<Deleted> {
    return this.#transport.send(this.pathOf(id), undefined, signal, "DELETE");
  }
}
