import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import { ResultError } from "../../shared/errors.ts";
import { jsonIn } from "../../shared/json.ts";
import { formatBytes, formatCount, MIB } from "../../shared/limits.ts";
import type { OpenEndpoint } from "../../shared/worker-protocol.ts";
import { RefusedAddress } from "./addresses.ts";
import type { Lane } from "./lane.ts";
import { redact } from "./redact.ts";
import { backoffMs, isAboutInput, isWorthRetrying, MAX_RETRY_AFTER_MS, retryAfterMs } from "./retries.ts";

export interface Post {
  url: URL;
  json: unknown;
  /** Asked for each attempt, since a signature has a time in it. */
  headers(body: string): Record<string, string>;
}

interface Failure {
  error: ResultError;
  /** The least wait before another attempt. Undefined when none is worth making. */
  waitMs?: number;
  isAlive?: boolean;
}

const MAX_REPLY_BYTES = 8 * MIB;
const QUOTED_CHARACTERS = 200;

/** Makes one request's calls to one endpoint, within its concurrency limit, timeout and retries. */
export class EndpointCaller {
  readonly endpoint: OpenEndpoint;
  /** Aborts with a ResultError when the endpoint is given up, and with another when the request is. */
  readonly signal: AbortSignal;
  readonly #lane: Lane;
  readonly #dispatcher: Dispatcher;

  constructor(endpoint: OpenEndpoint, lane: Lane, dispatcher: Dispatcher, signal: AbortSignal) {
    this.endpoint = endpoint;
    this.signal = signal;
    this.#lane = lane;
    this.#dispatcher = dispatcher;
  }

  /** The body of a 2xx reply, or else a ResultError is thrown. It may echo the secret: `quote` what is passed on. */
  post(post: Post): Promise<string> {
    // A call keeps its place while it waits to retry, which slows all calls to an endpoint that is limiting its rate.
    return this.#lane.run(
      async () => {
        const body = JSON.stringify(post.json, (_, value) =>
          typeof value === "string" ? value.toWellFormed() : value,
        );
        for (let retries = 0; ; retries++) {
          const outcome = await this.#attempt(post, body);
          if (typeof outcome === "string" || outcome.isAlive) this.#lane.noteAlive();
          if (typeof outcome === "string") return outcome;
          if (outcome.waitMs === undefined || retries >= this.endpoint.retries) {
            if (!outcome.isAlive) this.#lane.noteFailure(outcome.error);
            throw outcome.error;
          }
          const waitMs = Math.max(outcome.waitMs, backoffMs(retries, Math.random()));
          await sleep(waitMs, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
        }
      },
      this.signal,
      this.endpoint.is_background,
    );
  }

  /** Something that the endpoint said, without the secret. It is cut afterwards, or a part could be left. */
  quote(text: string, characters = QUOTED_CHARACTERS): string {
    const safe = redact(text, this.endpoint.secret).trim();
    // A copy, since a slice would keep the whole reply in memory.
    return Buffer.from(safe.length > characters ? `${safe.slice(0, characters)}…` : safe).toString();
  }

  unreadable(problem: string, said?: string): ResultError {
    const quoted = said?.trim() ? ` It said: ${this.quote(said)}` : "";
    return new ResultError("unreadable_verdict", `The reply of ${this.endpoint.name} ${problem}.${quoted}`);
  }

  async #attempt({ url, headers }: Post, body: string): Promise<string | Failure> {
    this.signal.throwIfAborted();
    const attempt = new AbortController();
    const stop = (): void => attempt.abort();
    const timer = setTimeout(stop, this.endpoint.timeout_ms);
    this.signal.addEventListener("abort", stop);
    try {
      const replying = this.#dispatcher.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: "POST",
        headers: { "content-type": "application/json", "user-agent": "rewardline", ...headers(body) },
        body,
        signal: attempt.signal,
      });
      // undici does not heed a signal until it has connected.
      const aborted = once(attempt.signal, "abort").then(() => Promise.reject(attempt.signal.reason));
      const reply = await Promise.race([replying, aborted]);
      const text = await readBounded(reply.body);
      if (text === undefined) return { error: this.#failed(`sent more than ${formatBytes(MAX_REPLY_BYTES)}.`) };
      if (reply.statusCode >= 300) return this.#refusal(reply, text);
      return text;
    } catch (error) {
      this.signal.throwIfAborted();
      return this.#silence(error, attempt.signal.aborted);
    } finally {
      clearTimeout(timer);
      this.signal.removeEventListener("abort", stop);
    }
  }

  #refusal({ statusCode: status, headers }: Dispatcher.ResponseData, text: string): Failure {
    if (status < 400) {
      return { error: this.#failed(`answered ${status}, and redirects are not followed. Register the final URL.`) };
    }
    // Writing JSON again undoes escapes that would hide the secret from redaction.
    const said = this.quote(JSON.stringify(jsonIn(text)) ?? text);
    const error = this.#failed(`answered ${status}${said ? `: ${said}` : "."}`);
    if (!isWorthRetrying(status)) return { error, isAlive: isAboutInput(status) };
    const waitMs = retryAfterMs(headers["retry-after"], Date.now());
    if (waitMs <= MAX_RETRY_AFTER_MS) return { error, waitMs };
    return { error: this.#failed(`answered ${status}, and asked for a wait of over ${MAX_RETRY_AFTER_MS / 1000} s.`) };
  }

  #silence(error: unknown, isTimeout: boolean): Failure {
    const { name, timeout_ms } = this.endpoint;
    if (error instanceof RefusedAddress) {
      const remedy =
        "The operator can allow it with --allow-private-endpoints or REWARDLINE_ALLOW_PRIVATE_ENDPOINTS=1.";
      return { error: new ResultError("endpoint_refused", `The address of ${name} is not public. ${remedy}`) };
    }
    // The code alone, since a message can hold addresses, or bytes that the other side sent.
    const cause = (error as NodeJS.ErrnoException).code ?? (error as Error).name;
    const problem = isTimeout
      ? `did not answer within its timeout_ms of ${formatCount(timeout_ms)}.`
      : `gave no answer (${cause}). Check its URL, and that it is running.`;
    return { error: this.#failed(problem), waitMs: 0 };
  }

  #failed(problem: string): ResultError {
    return new ResultError("endpoint_failed", `The endpoint ${this.endpoint.name} ${problem}`);
  }
}

async function readBounded(body: AsyncIterable<Buffer>): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) return undefined;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
