import { gzipSync } from "node:zlib";
import { ListMultipartUploadsCommand } from "@aws-sdk/client-s3";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect } from "vitest";
import { MIB } from "../../shared/limits.ts";
import { jsonLines } from "../support/command.ts";
import { newCustomer } from "../support/customers.ts";
import { asLines, withJobs } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";
import { filesWith } from "../support/scratch.ts";
import { BUCKET, READER, s3Test, startSeaweed, WRITER } from "../support/seaweed.ts";

type Customer = ReturnType<typeof withJobs>;

const [store, platform] = await Promise.all([startSeaweed(), startPlatform({ args: ["--allow-private-endpoints"] })]);

const rowsOf = (...ids: string[]) =>
  ids.map((id) => ({ id, prompt: `Say ${id}`, completions: [id, "no"], reference: id }));
const parquetOf = (columns: Record<string, string[]>) =>
  Buffer.from(parquetWriteBuffer({ columnData: Object.entries(columns).map(([name, data]) => ({ name, data })) }));

const newAccount = async (on = platform) => withJobs(on.url, (await newCustomer(on)).key);

async function withBucket(changes = {}, on = platform) {
  const customer = await newAccount(on);
  await customer.ok("/v1/buckets", store.bucket(changes));
  return customer;
}

async function imported({ ok, read }: Customer, key: string, bucket = BUCKET) {
  return read((await ok("/v1/datasets/imports", { url: `s3://${bucket}/${key}` })).id);
}

async function scored(customer: Customer, key: string, more = {}) {
  const dataset = await imported(customer, key);
  return customer.stopped((await customer.ok("/v1/batches", { dataset: dataset.id, scorer: "text", ...more })).id);
}

const textOf = async ({ key }: Customer, path: string) =>
  (await fetch(platform.url + path, { headers: { authorization: `Bearer ${key}` } })).text();

s3Test("S3: an object is copied, and outlives a change to the bucket", async () => {
  const [customer, key, text] = [await withBucket(READER), "one/rows ü+%20&.txt", asLines(rowsOf("a", "b"))];
  await store.put(key, text);
  const dataset = await imported(customer, key);
  expect(dataset).toMatchObject({ status: "ready", rows: 2, bytes: text.length, source: `s3://${BUCKET}/${key}` });
  await store.put(key, "other");
  expect(await textOf(customer, `/v1/datasets/${dataset.id}/file`)).toBe(text);
});

s3Test("S3: a prefix of JSON Lines, gzip, Parquet and CSV is read in order, without its other files", async () => {
  const customer = await withBucket(READER);
  const objects = {
    "run/d/part.csv": "id,prompt,completion,reference\nf,Say f,f,f\n",
    "run/c.parquet": parquetOf({ id: ["d", "e"], prompt: ["Say d", "Say e"], completion: ["d", "e"] }),
    "run/b.jsonl.gz": gzipSync(asLines(rowsOf("b", "c"))),
    "run/a.jsonl": asLines(rowsOf("a")),
    "run/_SUCCESS": "",
    "run/.a.jsonl.crc": "crc",
    "run/README.md": "Notes",
    "run-2/a.jsonl": asLines(rowsOf("z")),
  };
  for (const [key, body] of Object.entries(objects)) await store.put(key, body);
  for (const prefix of ["run", "run/"]) {
    const dataset = await imported(customer, prefix);
    expect(dataset).toMatchObject({ status: "ready", rows: 6, bad_rows: 0 });
    for (const name of ["_SUCCESS", ".a.jsonl.crc", "README.md"]) expect(dataset.warnings.join()).toContain(name);
    const rows = await customer.lines(`/v1/datasets/${dataset.id}/rows`);
    expect(rows.map(({ group }) => group.prompt)).toEqual([..."abcdef"].map((id) => `Say ${id}`));
  }
});

s3Test("S3: a batch writes its results to its output, and an export writes the same", async () => {
  const customer = await withBucket();
  await store.put("small.jsonl", asLines(rowsOf("a", "b", "c")));
  const batch = await scored(customer, "small.jsonl", { output: `s3://${BUCKET}/out/first.jsonl` });
  expect(batch).toMatchObject({ status: "completed", error: null });
  const { text } = await store.get("out/first.jsonl");
  const right = { results: [{ score: 1 }, { score: 0 }] };
  expect(jsonLines(text)).toMatchObject(["a", "b", "c"].map((id, row) => ({ row, id, ...right })));
  expect(text).toBe(await textOf(customer, `/v1/batches/${batch.id}/results`));

  const output = `s3://${BUCKET}/out/second.jsonl`;
  expect(await customer.ok(`/v1/batches/${batch.id}/export`, { output })).toEqual({ output, rows: 3 });
  expect((await store.get("out/second.jsonl")).text).toBe(text);
});

s3Test("S3: an evaluation writes its first scorer's results, and so does its export", async () => {
  const customer = await withBucket();
  await store.put("evaluated.jsonl", asLines(rowsOf("a", "b")));
  const [output, again] = ["evaluated", "again"].map((name) => `s3://${BUCKET}/out/${name}.jsonl`);
  const { id } = await customer.ok("/v1/evaluations", {
    ...{ dataset: (await imported(customer, "evaluated.jsonl")).id, task: "outputs", output },
    ...{ scorer: "text", compare: [{ type: "recipe", formula: "characters" }] },
  });
  const ended = await customer.until(`/v1/evaluations/${id}`, ({ ended_at }) => ended_at !== null);
  expect(ended).toMatchObject({ status: "completed", headline: { value: 0.5 } });
  const { text } = await store.get("out/evaluated.jsonl");
  expect(jsonLines(text)).toMatchObject(["a", "b"].map((id) => ({ id, results: [{ score: 1 }, { score: 0 }] })));
  expect(await customer.ok(`/v1/evaluations/${id}/export`, { output: again })).toEqual({ output: again, rows: 2 });
  expect((await store.get("out/again.jsonl")).text).toBe(text);
});

s3Test("S3: results that cannot be written are kept, and can be exported later", async () => {
  const customer = await withBucket(READER);
  await store.put("kept.jsonl", asLines(rowsOf("a")));
  const output = `s3://${BUCKET}/out/kept.jsonl`;
  const batch = await scored(customer, "kept.jsonl", { output });
  expect(batch.error).toMatchObject({ code: "bucket_refused", message: expect.stringContaining("s3:PutObject") });
  await expect(store.get("out/kept.jsonl")).rejects.toMatchObject({ name: "NoSuchKey" });
  await customer.ok("/v1/buckets", store.bucket());
  await customer.ok(`/v1/batches/${batch.id}/export`, { output });
  expect(jsonLines((await store.get("out/kept.jsonl")).text)).toMatchObject([
    { results: [{ score: 1 }, { score: 0 }] },
  ]);
});

s3Test.for([
  ["a wrong secret", { secret_access_key: "wrong" }, "here.jsonl", "secret access key is wrong"],
  ["an unknown key id", { access_key_id: "unknown" }, "here.jsonl", "does not know the access key id"],
  ["a missing object", {}, "absent.jsonl", "no such object or prefix"],
  ["a missing bucket", { name: "absent" }, "here.jsonl", "no such bucket"],
] as const)("S3: %s fails the dataset, and is named", async ([, changes, key, cause]) => {
  await store.put("here.jsonl", asLines(rowsOf("a")));
  const dataset = await imported(await withBucket(changes), key, store.bucket(changes).name);
  expect(dataset).toMatchObject({ status: "failed", error: { code: "bucket_refused" } });
  expect(dataset.error.message).toContain(cause);
});

s3Test("S3: a store at a private address is refused unless the operator allows it", async () => {
  await store.put("private.jsonl", asLines(rowsOf("a")));
  const { error } = await imported(await withBucket({}, await startPlatform()), "private.jsonl");
  expect(error).toMatchObject({
    code: "bucket_refused",
    message: expect.stringContaining("--allow-private-endpoints"),
  });
});

s3Test("S3: another account cannot see or use a bucket", async () => {
  const [owner, other] = [await withBucket(), await newAccount()];
  expect(await other.ok("/v1/buckets")).toEqual({ buckets: [] });
  expect((await other.call(`/v1/buckets/${BUCKET}`, undefined, { method: "DELETE" })).status).toBe(404);
  const { id, dataset } = await other.completed({ dataset: await other.dataset(rowsOf("a")), scorer: "text" });
  const url = `s3://${BUCKET}/theirs.jsonl`;
  const attempts = {
    "/v1/datasets/imports": { url },
    "/v1/batches": { dataset, scorer: "text", output: url },
    [`/v1/batches/${id}/export`]: { output: url },
  };
  for (const [path, body] of Object.entries(attempts)) {
    expect((await other.call(path, body)).body.error.message).toContain("There is no bucket");
  }
  expect((await owner.ok("/v1/buckets")).buckets).toHaveLength(1);
});

s3Test("S3: a secret that has been used is not returned, logged or stored in the clear", async () => {
  const customer = await withBucket();
  await store.put("secret.jsonl", asLines(rowsOf("a")));
  const batch = await scored(customer, "secret.jsonl", { output: `s3://${BUCKET}/out/secret.jsonl` });
  const answers = await Promise.all(["buckets", "datasets", "batches"].map((kind) => customer.ok(`/v1/${kind}`)));
  expect(batch.status).toBe("completed");
  expect(JSON.stringify([answers, platform.output])).not.toContain(WRITER.secret_access_key);
  expect(filesWith(WRITER.access_key_id, platform.data)).not.toEqual([]);
  expect(filesWith(WRITER.secret_access_key, platform.data)).toEqual([]);
});

s3Test("S3: an object of several parts comes in and goes out whole", async () => {
  const customer = await withBucket();
  const ids = Array.from({ length: 18_000 }, (_, row) => `${row}`.padEnd(1000, "."));
  const text = asLines(ids.map((id, row) => ({ id, prompt: `${row}`, completions: ["a"], reference: "a" })));
  await store.put("large.jsonl", text);
  const batch = await scored(customer, "large.jsonl");
  expect((await textOf(customer, `/v1/datasets/${batch.dataset}/file`)) === text).toBe(true);
  await customer.ok(`/v1/batches/${batch.id}/export`, { output: `s3://${BUCKET}/out/large.jsonl` });
  const written = await store.get("out/large.jsonl");
  // A multipart upload's ETag ends in its number of parts.
  expect(written.etag).toMatch(new RegExp(`-${Math.ceil(written.text.length / (8 * MIB))}"$`));
  expect(jsonLines(written.text).map(({ id }) => id)).toEqual(ids);
  expect((await store.client.send(new ListMultipartUploadsCommand({ Bucket: BUCKET }))).Uploads ?? []).toEqual([]);
});
