import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import type { Connection } from "./connection.ts";
import { Failures, statusOf } from "./failures.ts";
import { PART_BYTES } from "./transport.ts";

/** One version of an object. */
export interface S3Object {
  key: string;
  bytes: number;
  etag: string;
}

/** A prefix may hold other things beside those that are read. */
const MAX_LISTED = 4 * LIMITS.datasetFiles;
/** A store may send a page with few keys, or none. */
const MAX_PAGES = 2000;
const MAX_KEY_CHARACTERS = 1024;
const MAX_ETAG_CHARACTERS = 256;

/** A prefix is a folder: `run-1` does not take in `run-10`. */
export function asFolder(key: string): string {
  return key === "" || key.endsWith("/") ? key : `${key}/`;
}

/** Undefined if there is none, or the store will not say. Its answer has no body to tell which. */
export async function findObject({ bucket, sdk, client }: Connection, key: string): Promise<S3Object | undefined> {
  const failures = new Failures(bucket, "read", key);
  const head = await client.send(new sdk.HeadObjectCommand({ Bucket: bucket.name, Key: key })).catch((error) => {
    if (![400, 401, 403, 404].includes(statusOf(error) ?? 0)) throw failures.from(error);
  });
  return head?.ContentLength ? checked(key, head.ContentLength, head.ETag, failures) : undefined;
}

export async function* listObjects({ bucket, sdk, client }: Connection, prefix: string): AsyncGenerator<S3Object> {
  const failures = new Failures(bucket, "list", prefix);
  let next: string | undefined;
  for (let pages = 0, listed = 0; pages < MAX_PAGES; pages++) {
    const command = new sdk.ListObjectsV2Command({ Bucket: bucket.name, Prefix: prefix, ContinuationToken: next });
    const page = await client.send(command).catch((error: unknown) => Promise.reject(failures.from(error)));
    listed += page.Contents?.length ?? 0;
    if (listed > MAX_LISTED) break;
    for (const { Key = "", Size, ETag } of page.Contents ?? []) {
      if (!Key.startsWith(prefix)) throw failures.notS3();
      yield checked(Key, Size, ETag, failures);
    }
    if (page.IsTruncated === false) return;
    next = page.NextContinuationToken;
    // To stop here would pass off a part of the listing as the whole.
    if (!next) throw failures.notS3();
  }
  const message = `s3://${bucket.name}/${prefix} holds over ${formatCount(MAX_LISTED)} objects. Name a longer prefix.`;
  throw new RequestError("limit_exceeded", message);
}

export function partNumbers({ bytes }: S3Object): number[] {
  return Array.from({ length: Math.ceil(bytes / PART_BYTES) }, (_, part) => part);
}

/** Refuses any other version of the object, so that parts of two are never joined. */
export async function readPart(
  { bucket, sdk, client }: Connection,
  object: S3Object,
  part: number,
): Promise<Uint8Array> {
  const failures = new Failures(bucket, "read", object.key);
  const start = part * PART_BYTES;
  const length = Math.min(PART_BYTES, object.bytes - start);
  const range = `${start}-${start + length - 1}`;
  const asked = { Bucket: bucket.name, Key: object.key, Range: `bytes=${range}`, IfMatch: `"${object.etag}"` };
  const { Body, ETag, ContentRange } = await client
    .send(new sdk.GetObjectCommand(asked))
    .catch((error: unknown) => Promise.reject(failures.from(error)));
  // Some stores ignore If-Match.
  if (ETag !== undefined && unquoted(ETag) !== object.etag) throw failures.changed();
  const bytes = await Body?.transformToByteArray();
  const isAsked = length === object.bytes || ContentRange === `bytes ${range}/${object.bytes}`;
  if (!isAsked || bytes?.length !== length) throw failures.notS3();
  return bytes;
}

function checked(key: string, bytes: number | undefined, given: string | undefined, failures: Failures): S3Object {
  const etag = unquoted(given ?? "");
  const isSize = bytes !== undefined && Number.isSafeInteger(bytes) && bytes >= 0;
  const isNamed = key.length <= MAX_KEY_CHARACTERS && etag.length <= MAX_ETAG_CHARACTERS;
  if (!isSize || !isNamed || (bytes > 0 && !/^[!-~]+$/.test(etag))) throw failures.notS3();
  return { key, bytes, etag };
}

function unquoted(etag: string): string {
  return etag.replace(/^(W\/)?"|"$/g, "");
}
