import { randomUUID } from "node:crypto";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, request } from "undici";
import { messageOf } from "../../shared/errors.ts";
import { errorResponseSchema } from "../../shared/schemas/error.ts";
import type { CreateOptions } from "./call-options.ts";
import { RewardlineError } from "./rewardline-error.ts";

export interface TransportOptions {
  url: string;
  key: string | undefined;
  retries: number;
  overloadWaitMs: number;
  outageWaitMs: number;
}

interface Sent {
  method: string;
  path: string;
  body?: string | Uint8Array | undefined;
  idempotencyKey?: string | undefined;
  isCsv?: boolean;
  isStream?: boolean;
  /** For work that goes on without its caller: an outage uses up time and not retries. */
  isPatient?: boolean;
}

export interface Stream {
  body: Readable;
  /** How many lines of JSON are coming. Undefined for other bytes, which have a Content-Length. */
  lines: number | undefined;
  requestId: string;
}

type Attempt = { answer: unknown } | { error: RewardlineError; retryAfterMs?: number };

const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 8000;
/** The platform's own errors that pass by themselves. It has already retried a failed download. */
const PASSING_CODES = new Set(["unreachable", "worker_unavailable", "bucket_unavailable", "internal"]);
/** A full queue, or an account at its limit, is a platform at work. So these use up time and not retries. */
const BUSY_CODES = new Set(["overloaded", "rate_limited"]);
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504]);

/** Sends a request until it is answered, or has failed in a way that sending it again will not mend. */
export class Transport {
  readonly #options: TransportOptions;
  // Scoring can take longer than any default timeout, and a caller that wants one passes a signal.
  readonly #dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

  constructor(options: TransportOptions) {
    if (!/^https?:\/\//i.test(options.url) || !URL.canParse(options.url)) {
      throw new TypeError(`${JSON.stringify(options.url)} is not a URL that starts with http:// or https://.`);
    }
    checkKey(options.key, "A key");
    this.#options = options;
  }

  async send<Answer>(
    path: string,
    body: string | undefined,
    signal: AbortSignal | undefined,
    method = body === undefined ? "GET" : "POST",
  ): Promise<Answer> {
    // With one key through every attempt, a request whose answer was lost is neither done nor charged twice.
    const idempotencyKey = method === "POST" ? randomUUID() : undefined;
    return (await this.#answerTo({ method, path, body, idempotencyKey }, signal)) as Answer;
  }

  async getCsv(path: string, signal: AbortSignal | undefined): Promise<string> {
    return (await this.#answerTo({ method: "GET", path, isCsv: true }, signal)) as string;
  }

  async post<Answer>(
    path: string,
    body: string | Uint8Array,
    { idempotencyKey = randomUUID(), signal }: CreateOptions,
  ): Promise<Answer> {
    return (await this.#answerTo({ method: "POST", path, body, idempotencyKey }, signal)) as Answer;
  }

  /** A GET of something that has been seen before, which waits out an outage. */
  async poll<Answer>(path: string, signal: AbortSignal | undefined): Promise<Answer> {
    return (await this.#answerTo({ method: "GET", path, isPatient: true }, signal)) as Answer;
  }

  /** As `poll`, for an answer's bytes. Once they have begun, a break is the caller's to mend. */
  async stream(path: string, signal: AbortSignal | undefined): Promise<Stream> {
    return (await this.#answerTo({ method: "GET", path, isStream: true, isPatient: true }, signal)) as Stream;
  }

  /** Waits before a stream is opened again, or throws when `failures` in a row are too many. */
  async afterBreak(error: RewardlineError, failures: number, signal: AbortSignal | undefined): Promise<void> {
    if (failures > this.#options.retries) throw error;
    await pause(backoffMs(failures - 1), signal);
  }

  async #answerTo(sent: Sent, signal: AbortSignal | undefined): Promise<unknown> {
    const overloadEndsAt = Date.now() + this.#options.overloadWaitMs;
    const outageEndsAt = sent.isPatient ? Date.now() + this.#options.outageWaitMs : 0;
    for (let attempts = 0, failures = 0; ; attempts++) {
      const attempt = await this.#attempt(sent, signal);
      if ("answer" in attempt) return attempt.answer;
      const { error, retryAfterMs = 0 } = attempt;
      const goesOn = BUSY_CODES.has(error.code)
        ? Date.now() < overloadEndsAt
        : isPassing(error) && (failures++ < this.#options.retries || Date.now() < outageEndsAt);
      if (!goesOn) throw error;
      await pause(Math.max(retryAfterMs, backoffMs(attempts)), signal);
    }
  }

  async #attempt(
    { method, path, body, idempotencyKey, isCsv, isStream }: Sent,
    signal: AbortSignal | undefined,
  ): Promise<Attempt> {
    const { url, key } = this.#options;
    const { origin } = new URL(url);
    try {
      const response = await request(url.replace(/\/+$/, "") + path, {
        method,
        headers: {
          "content-type": body instanceof Uint8Array ? "application/octet-stream" : "application/json",
          authorization: key && `Bearer ${key}`,
          "idempotency-key": idempotencyKey,
        },
        dispatcher: this.#dispatcher,
        body,
        signal,
      });
      const { statusCode: status } = response;
      if (isStream && status === 200) {
        const { "x-rewardline-rows": rows, "x-request-id": id } = response.headers;
        const lines = rows === undefined ? undefined : Number(rows);
        return { answer: { body: response.body, lines, requestId: `${id}` } satisfies Stream };
      }
      if (isCsv && status === 200 && `${response.headers["content-type"]}`.startsWith("text/csv")) {
        // Reading it as text would drop the byte-order mark.
        return { answer: Buffer.from(await response.body.arrayBuffer()).toString() };
      }
      const answer = jsonOf(await response.body.text());
      if (!isCsv && status === 200 && answer !== undefined) return { answer };
      const error = errorResponseSchema.safeParse(answer).data?.error ?? {
        code: "unexpected_answer",
        message: `${origin} answered ${status}, and not as Rewardline does. Check the URL.`,
      };
      const retryAfterMs = 1000 * (Number(response.headers["retry-after"]) || 0);
      return { error: new RewardlineError(error, status), retryAfterMs };
    } catch (error) {
      signal?.throwIfAborted();
      const message = `No answer from ${origin} (${messageOf(error)}). Check that it is running.`;
      return { error: new RewardlineError({ code: "unreachable", message }) };
    }
  }
}

/** `name` is what the message calls the key. */
export function checkKey(key: string | undefined, name: string): void {
  if (/[^ -~]/.test(key ?? "")) throw new TypeError(`${name} travels in a header, so it must be plain ASCII.`);
}

/** Rejects with the signal's own reason, as a request does. */
export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

function backoffMs(attempts: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** attempts, MAX_DELAY_MS) * (0.5 + Math.random() / 2);
}

function isPassing({ code, status = 0 }: RewardlineError): boolean {
  return PASSING_CODES.has(code) || (code === "unexpected_answer" && PASSING_STATUSES.has(status));
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
