import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { RequestError } from "../errors.ts";
import { FILE_LIMITS } from "./file-limits.ts";

/** Reads every member. It is zlib's stream because Node's DecompressionStream runs far ahead of its reader. */
export async function* gunzip(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const inflater = createGunzip({ chunkSize: 2 ** 16 });
  // A failure on either side destroys the inflater, and so is thrown by the loop.
  pipeline(Readable.from(bytes, { objectMode: false }), inflater, () => {});
  // What is past the ratio is held back, so that a bomb is refused before time goes into its rows.
  const held: Uint8Array[] = [];
  let [inflated, passed] = [0, 0];
  try {
    for await (const chunk of inflater as AsyncIterable<Uint8Array>) {
      held.push(chunk);
      inflated += chunk.length;
      if (inflated <= FILE_LIMITS.gzipRatio * inflater.bytesWritten) {
        passed = inflated;
        yield* held.splice(0);
      } else if (inflated - passed > FILE_LIMITS.gzipFreeBytes) {
        const message = `It expands to over ${FILE_LIMITS.gzipRatio} times its size. If that is right, unzip it first.`;
        throw new RequestError("limit_exceeded", message);
      }
    }
    yield* held;
  } catch (error) {
    if (!(error instanceof Error && "code" in error && String(error.code).startsWith("Z_"))) throw error;
    throw new RequestError(
      "invalid_request",
      `Its gzip data is damaged or cut short (${error.message}). Copy it again.`,
    );
  }
}
