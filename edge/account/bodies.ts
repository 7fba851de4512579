import { RequestError } from "../../shared/errors.ts";
import { parseJson } from "../../shared/json.ts";
import { formatBytes, LIMITS, MIB } from "../../shared/limits.ts";
import type { Timeouts } from "../../shared/timeouts.ts";
import { sha256 } from "../db/ids.ts";
import { ByteLane } from "./byte-lane.ts";

const SMALL_BODY_BYTES = MIB / 4;
const LEAST_SHARD_BYTES = MIB / 8;
const STALL_MS = 60_000;
const UTF_8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

interface Reading {
  signal: AbortSignal;
  isHashed: boolean;
  isScoring: boolean;
  /** An empty body stands for an empty object. */
  isOptional: boolean;
}

interface Body {
  json: unknown;
  bytes: number;
  hash: string | undefined;
}

/**
 * Bounds the request bodies that an account has in memory, of which a Worker has 128 MB. The others wait unread.
 * Small bodies have a lane of their own, so that they do not wait for a large one to be scored. So have those
 * that are not for scoring, such as a suspension.
 */
export class Bodies {
  readonly #small = new ByteLane(8 * MIB);
  readonly #unscored = new ByteLane(2 * MIB);
  readonly #large = new ByteLane(LIMITS.requestBytes);
  readonly #fileParts = new ByteLane(12 * MIB);
  readonly #shards = new ByteLane(4 * MIB);
  readonly #timeouts: Timeouts;

  constructor(timeouts: Timeouts) {
    this.#timeouts = timeouts;
  }

  /** Counts a part of a file that is on its way to R2. */
  withFilePart<Done>(bytes: number, signal: AbortSignal, use: () => Promise<Done>): Promise<Done> {
    return this.#fileParts.during(bytes, signal, use);
  }

  /** A shard is over a mebibyte only for one large group, which counts as a body. */
  withShard<Done>(bytes: number, signal: AbortSignal, use: () => Promise<Done>): Promise<Done> {
    const counted = bytes <= MIB ? use : () => this.#large.during(Math.min(bytes, LIMITS.requestBytes), signal, use);
    return this.#shards.during(Math.min(Math.max(bytes, LEAST_SHARD_BYTES), MIB), signal, counted);
  }

  /** Reads a body as JSON, and counts it until `use` is done. */
  async withJson<Done>(request: Request, reading: Reading, use: (body: Body) => Promise<Done>): Promise<Done> {
    const { signal, isScoring } = reading;
    const small = isScoring ? this.#small : this.#unscored;
    let held = { lane: small, bytes: 0 };
    const hold = async (bytes: number): Promise<void> => {
      if (bytes > LIMITS.requestBytes) {
        const message = `The body is over the limit of ${formatBytes(LIMITS.requestBytes)}. Send fewer groups at once.`;
        throw new RequestError("limit_exceeded", message);
      }
      const lane = bytes <= SMALL_BODY_BYTES ? small : this.#large;
      await lane.acquire(bytes, signal);
      held.lane.release(held.bytes);
      held = { lane, bytes };
    };
    try {
      // A body of unknown length is taken for small until it proves otherwise.
      const length = request.headers.get("content-length");
      await hold(Number(length ?? SMALL_BODY_BYTES));
      const beforeChunk = async (bytesSoFar: number): Promise<void> => {
        if (bytesSoFar > held.bytes) await hold(Math.max(bytesSoFar, LIMITS.requestBytes));
      };
      const isSmall = length !== null && held.lane === small;
      // Only the parsed value is kept while the request runs.
      const body = await parsed(
        await (isSmall
          ? unlessStalled(request.arrayBuffer(), this.#timeouts)
          : readChunks(request, beforeChunk, this.#timeouts)),
        reading,
      );
      const received = body.bytes;
      held.lane.release(held.bytes - received);
      held.bytes = received;
      return await use(body);
    } finally {
      held.lane.release(held.bytes);
    }
  }
}

async function readChunks(
  { body }: Request,
  beforeChunk: (bytesSoFar: number) => Promise<void>,
  timeouts: Timeouts,
): Promise<ArrayBuffer> {
  const reader = body?.getReader();
  const chunks: Uint8Array[] = [];
  try {
    for (let bytes = 0; reader; ) {
      const { value } = await unlessStalled(reader.read(), timeouts);
      if (!value) break;
      bytes += value.length;
      await beforeChunk(bytes);
      chunks.push(value);
    }
  } finally {
    reader?.releaseLock();
  }
  return new Blob(chunks).arrayBuffer();
}

async function parsed(bytes: ArrayBuffer, { isHashed, isOptional }: Reading): Promise<Body> {
  const json = isOptional && bytes.byteLength === 0 ? {} : parseJson(decoded(bytes));
  return { json, bytes: bytes.byteLength, hash: isHashed ? await sha256(bytes) : undefined };
}

function decoded(bytes: ArrayBuffer): string {
  try {
    return UTF_8.decode(bytes);
  } catch {
    throw new RequestError("invalid_json", "The body is not UTF-8. Send JSON in UTF-8, uncompressed.");
  }
}

/** A sender that stalls would otherwise keep its place in a lane for ever. */
export function unlessStalled<Read>(reading: Promise<Read>, timeouts: Timeouts): Promise<Read> {
  return new Promise((resolve, reject) => {
    const fail = (): void =>
      reject(new RequestError("invalid_json", "The body stopped before its end. Send it again."));
    reading.then(resolve, fail).finally(timeouts.after(STALL_MS, fail));
  });
}
