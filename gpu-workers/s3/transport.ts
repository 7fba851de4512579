import { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { MIB } from "../../shared/limits.ts";
import { RefusedAddress } from "../endpoints/addresses.ts";

/** What one request reads or writes of an object. */
export const PART_BYTES = 8 * MIB;

export interface Patience {
  /** How long a connection may stay silent. */
  stall_ms: number;
  /** For one attempt, through its last byte. */
  attempt_ms: number;
}

export const DEFAULT_PATIENCE: Patience = { stall_ms: 30_000, attempt_ms: 180_000 };

/** No whole answer came. */
export class Unanswered extends Error {
  /** Makes the SDK try again. */
  readonly $retryable = {};
  readonly reason: string;

  constructor(cause: unknown) {
    super("The store did not answer.", { cause });
    const { code, name } = cause as NodeJS.ErrnoException;
    this.reason = typeof code === "string" ? code : name;
  }
}

export class OversizedAnswer extends Error {}

interface SignedRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string | string[] | null>;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

interface Answer {
  statusCode: number;
  headers: Dispatcher.ResponseData["headers"];
  body: Readable;
}

/**
 * Carries the SDK's requests as calls to endpoints are carried, under the same check of addresses. An answer is read
 * whole here, so that its size has a bound and the SDK's retries also cover a body that breaks off.
 */
export class Transport {
  readonly #dispatcher: Dispatcher;
  readonly #patience: Patience;

  constructor(dispatcher: Dispatcher, patience: Patience) {
    this.#dispatcher = dispatcher;
    this.#patience = patience;
  }

  async handle(request: SignedRequest): Promise<{ response: Answer }> {
    const { method, protocol, hostname, port, headers, body } = request;
    const { stall_ms, attempt_ms } = this.#patience;
    try {
      const answer = await this.#dispatcher.request({
        origin: `${protocol}//${hostname}${port ? `:${port}` : ""}`,
        path: targetOf(request),
        method,
        headers,
        body,
        // This clock also runs while a part is being sent.
        headersTimeout: body ? attempt_ms : stall_ms,
        bodyTimeout: stall_ms,
        signal: AbortSignal.timeout(attempt_ms),
      });
      const whole = Readable.from(await chunksOf(answer.body), { objectMode: false });
      return { response: { statusCode: answer.statusCode, headers: answer.headers, body: whole } };
    } catch (error) {
      throw error instanceof RefusedAddress || error instanceof OversizedAnswer ? error : new Unanswered(error);
    }
  }
}

/** Not through `URL`, which would resolve the dots in a key. */
function targetOf({ path, query = {} }: SignedRequest): string {
  const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(`${value ?? ""}`)}`);
  return pairs.length > 0 ? `${path}?${pairs.join("&")}` : path;
}

async function chunksOf(body: AsyncIterable<Buffer>): Promise<Buffer[]> {
  const chunks = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > PART_BYTES) throw new OversizedAnswer();
    chunks.push(chunk);
  }
  return chunks;
}
