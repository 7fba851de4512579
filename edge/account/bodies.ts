import { RequestError } from "../../shared/errors.ts";
import { parseJson } from "../../shared/json.ts";
import { formatBytes, LIMITS, MIB } from "../../shared/limits.ts";
import { sha256 } from "../db/ids.ts";
import { ByteLane } from "./byte-lane.ts";

const SMALL_BODY_BYTES = MIB / 4;
const STALL_MS = 60_000;

/**
 * Bounds the request bodies that an account has in memory, of which a Worker has 128 MB. The others wait unread.
 * Small bodies have a lane of their own, so that they do not wait for a large one to be scored.
 */
export class Bodies {
  readonly #small = new ByteLane(8 * MIB);
  readonly #large = new ByteLane(LIMITS.requestBytes);

  /** Reads a body as JSON, and counts it until `use` is done. */
  async withJson<Done>(
    request: Request,
    { signal, isHashed }: { signal: AbortSignal; isHashed: boolean },
    use: (body: { json: unknown; bytes: number; hash: string | undefined }) => Promise<Done>,
  ): Promise<Done> {
    let held = { lane: this.#small, bytes: 0 };
    const hold = async (bytes: number): Promise<void> => {
      if (bytes > LIMITS.requestBytes) {
        const message = `The body is over the limit of ${formatBytes(LIMITS.requestBytes)}. Send fewer groups at once.`;
        throw new RequestError("limit_exceeded", message);
      }
      const lane = bytes <= SMALL_BODY_BYTES ? this.#small : this.#large;
      await lane.acquire(bytes, signal);
      held.lane.release(held.bytes);
      held = { lane, bytes };
    };
    try {
      // A body of unknown length is taken for small until it proves otherwise.
      await hold(Number(request.headers.get("content-length") ?? SMALL_BODY_BYTES));
      let received = 0;
      const text = await readText(request, async (bytes) => {
        received += bytes;
        if (received > held.bytes) await hold(Math.max(received, LIMITS.requestBytes));
      });
      held.lane.release(held.bytes - received);
      held.bytes = received;
      const hash = isHashed ? await sha256(text) : undefined;
      return await use({ json: parseJson(text), bytes: received, hash });
    } finally {
      held.lane.release(held.bytes);
    }
  }
}

async function readText({ body }: Request, beforeChunk: (bytes: number) => Promise<void>): Promise<string> {
  const reader = body?.getReader();
  const chunks: Uint8Array[] = [];
  try {
    for (let chunk = await nextChunk(reader); chunk; chunk = await nextChunk(reader)) {
      await beforeChunk(chunk.length);
      chunks.push(chunk);
    }
  } finally {
    reader?.releaseLock();
  }
  const bytes = chunks.length === 1 ? chunks[0] : await new Blob(chunks).arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    throw new RequestError("invalid_json", "The body is not UTF-8. Send JSON in UTF-8, uncompressed.");
  }
}

/** A sender that stalls would otherwise keep its place in a lane for ever. */
function nextChunk(reader: ReadableStreamDefaultReader<Uint8Array> | undefined): Promise<Uint8Array | undefined> {
  return new Promise((resolve, reject) => {
    if (!reader) return resolve(undefined);
    const fail = (): void =>
      reject(new RequestError("invalid_json", "The body stopped before its end. Send it again."));
    const timer = setTimeout(fail, STALL_MS);
    reader
      .read()
      .then(({ value }) => resolve(value), fail)
      .finally(() => clearTimeout(timer));
  });
}
