import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { BucketCheckpoints } from "../../gpu-workers/s3/checkpoints.ts";
import { connected } from "../../gpu-workers/s3/connection.ts";
import { importObjects } from "../../gpu-workers/s3/import-objects.ts";
import { findObject, readPart } from "../../gpu-workers/s3/objects.ts";
import { equalParts, writeObject } from "../../gpu-workers/s3/write-object.ts";
import { LIMITS, MIB } from "../../shared/limits.ts";
import { type Fault, STORE_SECRET, STORE_TOKEN, startFakeStore, storeError } from "../support/fake-store.ts";
import { filesIn, scratchFolder } from "../support/scratch.ts";

const LARGE = randomBytes(17 * MIB);

afterEach(() => vi.unstubAllEnvs());

/** Each imported file's name and bytes. */
async function imported({ bucket }, key: string, { max_bytes = LIMITS.datasetBytes, allowsPrivate = true } = {}) {
  const blobs = new Map<string, Uint8Array>();
  const put = async (name: string, bytes: Uint8Array) => void blobs.set(name, bytes);
  const { files, warnings } = await importObjects(
    { from: { bucket, key }, to: "d", max_bytes },
    { put },
    allowsPrivate,
  );
  const contents = files.map(({ blob, bytes, part_bytes }) => {
    const parts = Array.from({ length: Math.ceil(bytes / part_bytes) }, (_, part) => blobs.get(`${blob}/${part}`));
    expect(parts.slice(0, -1).every((part) => part.length === part_bytes)).toBe(true);
    return Buffer.concat(parts);
  });
  return { names: files.map(({ name }) => name), contents, warnings };
}

async function* chunks(...all: (Buffer | string | Error)[]) {
  for (const chunk of all) {
    if (chunk instanceof Error) throw chunk;
    yield chunk;
  }
}

const refusal = (cause: string, code = "bucket_refused") => ({ code, message: expect.stringContaining(cause) });

test("a prefix is read in the order of its keys' bytes, however it is listed", async () => {
  const keys = ["😀.csv", "b/a.json", "\uff21.csv", "b.jsonl.gz", "B.PARQUET", "a b+%&.tsv"];
  const others = ["_SUCCESS", ".a.jsonl", "_temporary/0.jsonl", "notes.txt"];
  const store = await startFakeStore({
    ...Object.fromEntries([...others, ...keys].map((key) => [`run/${key}`, key])),
    "run/empty.jsonl": "",
    "run-10/a.jsonl": "another run",
  });
  const { names, contents, warnings } = await imported(store, "run");
  expect(names).toEqual(["B.PARQUET", "a b+%&.tsv", "b.jsonl.gz", "b/a.json", "\uff21.csv", "😀.csv"]);
  expect(contents.map(String)).toEqual(names);
  expect(warnings).toEqual([expect.stringContaining('"_SUCCESS", ".a.jsonl", "_temporary/0.jsonl" and 2 more')]);
});

test("a key is taken as it is written", async () => {
  const store = await startFakeStore({ "a/../b//c?d#e": "this one", "b//c": "not this one" });
  expect((await imported(store, "a/../b//c?d#e")).contents.map(String)).toEqual(["this one"]);
});

test("too many bytes or files are refused from the listing", async () => {
  const small = await startFakeStore({ "a.jsonl": "12345", "b.jsonl": "12345" });
  await expect(imported(small, "", { max_bytes: 9 })).rejects.toMatchObject({ code: "limit_exceeded" });
  await expect(imported(small, "a.jsonl", { max_bytes: 4 })).rejects.toMatchObject({ code: "limit_exceeded" });
  expect(small.operations()).not.toContain("get");
  expect((await imported(small, "", { max_bytes: 10 })).names).toHaveLength(2);

  const keys = Array.from({ length: LIMITS.datasetFiles + 1 }, (_, index) => [`${index}.jsonl`, "{}"]);
  const many = await startFakeStore(Object.fromEntries(keys));
  await expect(imported(many, "")).rejects.toMatchObject(refusal("50,000 data files", "limit_exceeded"));
  expect(many.operations()).not.toContain("get");
});

test("a part that breaks off or meets a busy store is asked for again", async () => {
  let gets = 0;
  const store = await startFakeStore({ large: LARGE }, ({ operation }, response) => {
    if (operation !== "get" || ++gets > 2) return false;
    if (gets === 1) return storeError(response, 503, "SlowDown");
    response.writeHead(206, { "content-length": 8 * MIB }).write("cut", () => response.destroy());
    return true;
  });
  expect((await imported(store, "large")).contents[0].equals(LARGE)).toBe(true);
  expect(gets).toBe(5);
});

test("an object that is replaced meanwhile is refused, even by a store that ignores If-Match", async () => {
  const store = await startFakeStore({ large: LARGE }, ({ headers }) => {
    if (headers.range?.startsWith(`bytes=${16 * MIB}`)) store.objects.set("large", Buffer.alloc(LARGE.length));
  });
  await expect(imported(store, "large")).rejects.toMatchObject(refusal("changed while"));
});

test.for<[string, Fault, object]>([
  ["before its headers", ({ operation }) => operation === "get", { attempt_ms: 200 }],
  ["in its body", ({ operation }, out) => operation === "get" && [out.writeHead(206).write("a")], { stall_ms: 200 }],
])("a store that stalls %s is given up", async ([, fault, limit]) => {
  const { bucket } = await startFakeStore({ a: "abc" }, fault);
  const read = async (connection) => readPart(connection, await findObject(connection, "a"), 0);
  const reading = connected(bucket, true, read, { stall_ms: 600_000, attempt_ms: 600_000, ...limit });
  await expect(reading).rejects.toMatchObject({ code: "bucket_unavailable" });
});

test.for<[string, Fault, object]>([
  [
    "another region",
    (_, response) => storeError(response, 301, "PermanentRedirect", { "x-amz-bucket-region": "eu-west-1" }),
    refusal("in the region eu-west-1, not us-east-1"),
  ],
  [
    "an expired token that it quotes",
    (_, response) => storeError(response, 400, "ExpiredToken", {}, `<Message>${STORE_TOKEN}</Message>`),
    refusal("session token is wrong or has expired"),
  ],
  ["the token as its code", (_, response) => storeError(response, 400, STORE_TOKEN), refusal("[secret]")],
  ["no permission", (_, response) => storeError(response, 403, "AccessDenied"), refusal("s3:ListBucket")],
  ["a fault", (_, response) => storeError(response, 500, "InternalError"), refusal("500", "bucket_unavailable")],
  ["a web page", (_, response) => response.end("<html><body>Hello</body></html>"), refusal("as an S3 store does")],
  ["plain text", (_, response) => response.end("Hello"), refusal("as an S3 store does")],
  ["an oversized listing", (_, response) => response.end(LARGE), refusal("as an S3 store does")],
])("an answer of %s is explained, without a secret", async ([, fault, expected]) => {
  const error = await imported(await startFakeStore({}, fault), "a.jsonl").catch((error) => error);
  expect(error).toMatchObject(expected);
  for (const secret of [STORE_SECRET, STORE_TOKEN]) expect(error.message).not.toContain(secret);
});

test("a redirect is not followed", async () => {
  const other = await startFakeStore({ a: "abc" });
  const location = `${other.bucket.endpoint}fake/a`;
  const store = await startFakeStore({}, (_, response) => storeError(response, 307, "Redirect", { location }));
  await expect(imported(store, "a")).rejects.toMatchObject(refusal("no redirect is followed"));
  expect(other.received).toEqual([]);
});

test.for(["127.0.0.1", "localhost"])("an endpoint at %s is not called unless that is allowed", async (host) => {
  const store = await startFakeStore({ a: "abc" });
  const bucket = { ...store.bucket, endpoint: store.bucket.endpoint.replace("127.0.0.1", host) };
  await expect(imported({ bucket }, "a", { allowsPrivate: false })).rejects.toMatchObject(refusal("private address"));
  await expect(writeObject({ bucket, key: "b" }, chunks("b"), false)).rejects.toMatchObject(refusal("private address"));
  expect(store.received).toEqual([]);
});

test("the machine's own AWS settings play no part", async () => {
  const [store, other] = [await startFakeStore({ a: "abc" }), await startFakeStore()];
  const home = scratchFolder();
  mkdirSync(join(home, ".aws"));
  const profile = `endpoint_url = ${other.bucket.endpoint}\nuse_fips_endpoint = true\nretry_mode = none\nmax_attempts = x`;
  writeFileSync(join(home, ".aws/config"), `[default]\n${profile}\nsdk_ua_app_id = machine\n`);
  const variables = {
    HOME: home,
    AWS_ACCESS_KEY_ID: "machine",
    AWS_SECRET_ACCESS_KEY: "machine",
    AWS_SESSION_TOKEN: "machine",
    AWS_REGION: "machine",
    AWS_DEFAULTS_MODE: "auto",
    AWS_USE_DUALSTACK_ENDPOINT: "true",
    AWS_ENDPOINT_URL: other.bucket.endpoint,
    AWS_EC2_METADATA_SERVICE_ENDPOINT: other.bucket.endpoint,
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const bucket = { ...store.bucket, session_token: undefined };
  expect((await imported({ bucket }, "a")).contents.map(String)).toEqual(["abc"]);
  expect(store.received[0].headers.authorization).toMatch(/Credential=fake-key-id\/\d+\/us-east-1\//);
  expect(JSON.stringify(store.received)).not.toContain("machine");
  expect(other.received).toEqual([]);
});

test("any chunks become equal parts with the same bytes", async () => {
  const chunk = fc.oneof(fc.string({ unit: "grapheme" }), fc.uint8Array({ maxLength: 40 }));
  const property = fc.asyncProperty(fc.array(chunk), fc.integer({ min: 1, max: 16 }), async (given, size) => {
    const parts = [];
    for await (const part of equalParts(chunks(...given), size)) parts.push(part);
    const whole = Buffer.concat(given.map((each) => Buffer.from(each)));
    const starts = Array.from({ length: Math.ceil(whole.length / size) }, (_, index) => index * size);
    expect(parts).toEqual(starts.map((start) => whole.subarray(start, start + size)));
  });
  await fc.assert(property, { seed: 7 });
});

test("a large object is written in equal parts, and an empty one at once", async () => {
  const store = await startFakeStore();
  await writeObject({ bucket: store.bucket, key: "large" }, chunks(LARGE.subarray(0, 5), LARGE.subarray(5)), true);
  expect(store.parts.map(({ length }) => length / MIB)).toEqual([8, 8, 1]);
  expect(store.objects.get("large").equals(LARGE)).toBe(true);
  await writeObject({ bucket: store.bucket, key: "empty" }, chunks(), true);
  expect(store.objects.get("empty")).toHaveLength(0);
});

test("an upload is aborted when its source fails, or the store refuses a part", async () => {
  const broken = new Error("The source broke.");
  const store = await startFakeStore();
  await expect(writeObject({ bucket: store.bucket, key: "a" }, chunks(LARGE, broken), true)).rejects.toBe(broken);
  expect(store.operations()).toEqual(["create", "part", "part", "abort"]);

  const refusing = await startFakeStore(
    {},
    ({ query }, response) => query.get("partNumber") === "2" && storeError(response, 403, "AccessDenied"),
  );
  const writing = writeObject({ bucket: refusing.bucket, key: "a" }, chunks(LARGE), true);
  await expect(writing).rejects.toMatchObject(refusal("s3:PutObject"));
  expect(refusing.operations()).toEqual(["create", "part", "part", "part", "abort"]);
});

test("a checkpoint's file is cached whole or not at all, once, and only under a plain path", async () => {
  let isRefusing = true;
  const store = await startFakeStore(
    { "m/weights": LARGE, "m/../outside": "a", "m//absolute": "a", "m/folder/": "" },
    ({ headers }, response) =>
      isRefusing && headers.range?.startsWith(`bytes=${16 * MIB}`) && storeError(response, 403, "AccessDenied"),
  );
  const HF_HOME = scratchFolder();
  const checkpoints = new BucketCheckpoints(true, { HF_HOME });
  const snapshot = await checkpoints.open({ kind: "s3", name: "s3://fake/m", prefix: "m" }, store.bucket);
  expect(snapshot.files).toEqual(["weights"]);
  await expect(snapshot.fetch(["weights"])).rejects.toMatchObject({ code: "bucket_refused" });
  expect(filesIn(HF_HOME).filter((path) => !path.endsWith(".lock"))).toEqual([]);

  isRefusing = false;
  store.received.length = 0;
  await Promise.all([snapshot.fetch(["weights"]), snapshot.fetch(["weights"])]);
  expect(readFileSync(join(snapshot.folder, "weights")).equals(LARGE)).toBe(true);
  expect([store.operations(), checkpoints.progress()]).toEqual([["get", "get", "get"], []]);
});
