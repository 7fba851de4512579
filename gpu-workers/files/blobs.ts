import { Agent, type Dispatcher, RetryAgent, request } from "undici";
import { messageOf, RequestError } from "../../shared/errors.ts";
import type { BlobPass, StoredFile } from "../../shared/file-protocol.ts";
import type { RandomAccess } from "../../shared/rows/table.ts";

/** A large file takes tens of thousands of calls, and one that fails would start them all again. */
const dispatcher = new RetryAgent(new Agent(), { maxRetries: 3 });

/** The platform's blobs, as far as a pass reaches. */
export class Blobs {
  readonly #pass: BlobPass;

  constructor(pass: BlobPass) {
    this.#pass = pass;
  }

  async put(name: string, body: Uint8Array | string): Promise<void> {
    await this.#fetch(name, { method: "PUT", body });
  }

  async json<Value>(name: string): Promise<Value> {
    return JSON.parse((await this.#fetch(name, { method: "GET" })).toString());
  }

  /** `end` is exclusive. Each piece is fetched whole, so a slow reader leaves no connection waiting. */
  async *bytesOf({ blob, bytes, part_bytes }: StoredFile, start = 0, end = bytes): AsyncGenerator<Uint8Array> {
    for (let at = start; at < end; ) {
      const offset = at % part_bytes;
      const length = Math.min(part_bytes - offset, end - at, PIECE_BYTES);
      const range = `bytes=${offset}-${offset + length - 1}`;
      const piece = await this.#fetch(`${blob}/${Math.floor(at / part_bytes)}`, { method: "GET", range });
      if (piece.length !== length) throw unreachable("a part of the file was cut short");
      for (let from = 0; from < length; from += CHUNK_BYTES) yield piece.subarray(from, from + CHUNK_BYTES);
      at += length;
    }
  }

  rangesOf(file: StoredFile): RandomAccess {
    return {
      byteLength: file.bytes,
      slice: async (start, end = file.bytes) => {
        const whole = new Uint8Array(end - start);
        let filled = 0;
        for await (const chunk of this.bytesOf(file, start, end)) {
          whole.set(chunk, filled);
          filled += chunk.length;
        }
        return whole.buffer;
      },
    };
  }

  async #fetch(name: string, { method, body, range }: Asked): Promise<Buffer> {
    const { url, token } = this.#pass;
    try {
      const headers = { authorization: `Bearer ${token}`, range };
      const answer = await request(`${url}/${name}`, { method, body, headers, dispatcher });
      const bytes = Buffer.from(await answer.body.arrayBuffer());
      if (answer.statusCode !== 200) throw new Error(`the edge answered ${answer.statusCode}`);
      return bytes;
    } catch (error) {
      throw unreachable(messageOf(error));
    }
  }
}

interface Asked {
  method: Dispatcher.HttpMethod;
  body?: Uint8Array | string;
  range?: string;
}

const PIECE_BYTES = 2 ** 20;
/** The readers decode and split a chunk at once. */
const CHUNK_BYTES = 2 ** 16;

function unreachable(cause: string): RequestError {
  const message = `The worker could not read or store a file (${cause}). Check the storage and EDGE_URL, and retry.`;
  return new RequestError("storage_failed", message);
}
