import { RequestError } from "../../shared/errors.ts";
import type { S3Place } from "../../shared/file-protocol.ts";
import { formatBytes } from "../../shared/limits.ts";
import { overlapped } from "../overlapped.ts";
import { type Connection, connected } from "./connection.ts";
import { Failures } from "./failures.ts";
import { asFolder } from "./objects.ts";
import { PART_BYTES } from "./transport.ts";

type Chunks = AsyncIterable<Uint8Array | string>;

const MAX_PARTS = 10_000;
const ContentType = "application/x-ndjson";

/** The object appears whole or not at all. A failure of `chunks` is thrown as it is. */
export async function writeObject(to: S3Place, chunks: Chunks, allowsPrivate: boolean): Promise<void> {
  const { bucket, key } = to;
  const failures = new Failures(bucket, "write", key);
  if (key === asFolder(key)) throw failures.refused("it is a folder. Add a file's name, such as results.jsonl");
  await connected(bucket, allowsPrivate, async (connection) => {
    const parts = equalParts(chunks, PART_BYTES);
    try {
      const first: Uint8Array = (await parts.next()).value ?? new Uint8Array();
      if (first.length === PART_BYTES) return await writeInParts(connection, key, numbered(first, parts));
      const { sdk, client } = connection;
      await client.send(new sdk.PutObjectCommand({ Bucket: bucket.name, Key: key, Body: first, ContentType }));
    } catch (error) {
      throw failures.from(error);
    } finally {
      await parts.return(undefined);
    }
  });
}

async function writeInParts(
  { bucket, sdk, client }: Connection,
  key: string,
  parts: AsyncIterable<{ PartNumber: number; Body: Uint8Array }>,
): Promise<void> {
  const object = { Bucket: bucket.name, Key: key };
  const { UploadId } = await client.send(new sdk.CreateMultipartUploadCommand({ ...object, ContentType }));
  if (!UploadId) throw new Failures(bucket, "write", key).notS3();
  const upload = { ...object, UploadId };
  try {
    const uploads = overlapped(parts, async (part) => {
      const { ETag } = await client.send(new sdk.UploadPartCommand({ ...upload, ...part }));
      return { PartNumber: part.PartNumber, ETag };
    });
    const Parts = [];
    for await (const part of uploads) Parts.push(part);
    await client.send(new sdk.CompleteMultipartUploadCommand({ ...upload, MultipartUpload: { Parts } }));
  } catch (error) {
    // The first failure is the one to report.
    await client.send(new sdk.AbortMultipartUploadCommand(upload)).catch(() => {});
    throw error;
  }
}

async function* numbered(
  first: Uint8Array,
  rest: AsyncIterable<Uint8Array>,
): AsyncGenerator<{ PartNumber: number; Body: Uint8Array }> {
  let PartNumber = 1;
  yield { PartNumber, Body: first };
  for await (const Body of rest) {
    if (++PartNumber > MAX_PARTS) {
      const message = `An exported object can have ${formatBytes(MAX_PARTS * PART_BYTES)}. Download the results instead.`;
      throw new RequestError("limit_exceeded", message);
    }
    yield { PartNumber, Body };
  }
}

/** R2 takes only parts of one size, but for the last. */
export async function* equalParts(chunks: Chunks, size: number): AsyncGenerator<Uint8Array> {
  let part = Buffer.allocUnsafe(size);
  let filled = 0;
  for await (const chunk of chunks) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    for (let at = 0; at < bytes.length; ) {
      const piece = bytes.subarray(at, at + size - filled);
      part.set(piece, filled);
      at += piece.length;
      filled += piece.length;
      if (filled < size) continue;
      yield part;
      part = Buffer.allocUnsafe(size);
      filled = 0;
    }
  }
  if (filled > 0) yield part.subarray(0, filled);
}
