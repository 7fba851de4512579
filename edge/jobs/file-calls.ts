import type { FileAnswers, FileCall, StreamCall } from "../../shared/file-protocol.ts";
import { randomId } from "../db/ids.ts";
import type { Env } from "../env.ts";
import { linesHeaders } from "../http/json-lines.ts";
import type { WorkerCalls } from "../workers/worker-calls.ts";
import { BlobPasses, type Reach } from "./blob-passes.ts";

type Unsent<Call> = Call extends unknown ? Omit<Call, "account" | "pass"> : never;

/** An account's calls to the worker that read or write blobs. */
export class FileCalls {
  readonly passes: BlobPasses;
  readonly #account: string;
  readonly #workers: WorkerCalls;

  constructor(env: Env, account: string, workers: WorkerCalls) {
    this.passes = new BlobPasses(env, account);
    this.#account = account;
    this.#workers = workers;
  }

  async call<Asked extends Unsent<FileCall>>(
    call: Asked,
    reach: Reach,
    signal: AbortSignal,
  ): Promise<FileAnswers[Asked["type"]]> {
    let pass = this.passes.issue(reach);
    // The worker that was given up may wake, and must find its pass ended.
    const onRepeat = (earlier: FileCall): FileCall => {
      this.passes.end(pass);
      pass = this.passes.issue(reach);
      return { ...earlier, pass };
    };
    try {
      const sent = { ...call, account: this.#account, pass } as FileCall;
      return (await this.#workers.call(randomId("files"), sent, signal, { onRepeat })) as FileAnswers[Asked["type"]];
    } finally {
      this.passes.end(pass);
    }
  }

  /** The worker's bytes pass through unread. The answer says how much is to come, so that a reader can tell a break. */
  async stream(
    call: Unsent<StreamCall>,
    reach: Reach,
    length: { rows: number } | { bytes: number },
  ): Promise<Response> {
    const pass = this.passes.issue(reach);
    try {
      const body = JSON.stringify({ ...call, account: this.#account, pass });
      const response = await this.#workers.stream(randomId("files"), body);
      const { readable, writable } =
        "rows" in length ? new IdentityTransformStream() : new FixedLengthStream(length.bytes);
      const end = (): void => this.passes.end(pass);
      response.body?.pipeTo(writable).then(end, end);
      return new Response(readable, {
        headers: "rows" in length ? linesHeaders(length.rows) : { "content-type": "application/octet-stream" },
      });
    } catch (error) {
      this.passes.end(pass);
      throw error;
    }
  }
}
