import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { StreamCall } from "../../shared/file-protocol.ts";
import type { FileProcesses } from "./file-processes.ts";

/** A reader that takes nothing for this long gives up its process. */
const STALL_MS = 300_000;

/** A failure cuts the connection, so that no reader takes a part for the whole. */
export async function sendStream(call: StreamCall, files: FileProcesses, response: ServerResponse): Promise<void> {
  const left = new AbortController();
  response.on("close", () => left.abort()).flushHeaders();
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for await (const chunk of files.stream(call, left.signal)) {
      const timer = setTimeout(() => response.destroy(), STALL_MS);
      try {
        yield chunk;
      } finally {
        clearTimeout(timer);
      }
    }
  }
  await pipeline(chunks(), response).catch((error: unknown) => {
    if (!left.signal.aborted) throw error;
  });
}
