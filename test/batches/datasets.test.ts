import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MIB } from "../../shared/limits.ts";
import { newCustomer } from "../support/customers.ts";
import { asLines, sums, withJobs } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";
import { seenBy, watchedCommand } from "../support/watched.ts";

const platform = await startPlatform({ program: await watchedCommand() });
const storedBlobs = async (): Promise<string[]> => (await seenBy(platform)).blobs;
const api = withJobs(platform.url, (await newCustomer(platform)).key);
const remove = (path: string) => api.call(path, undefined, { method: "DELETE" });
async function download(id: string) {
  const response = await fetch(`${platform.url}/v1/datasets/${id}/file`, {
    headers: { authorization: `Bearer ${api.key}` },
  });
  return Buffer.from(await response.arrayBuffer());
}
const LARGE = Buffer.from(asLines(sums(40).map((row) => ({ ...row, noise: randomBytes(220_000).toString("hex") }))));

test("an upload shows its mapping and its bad rows, and can be previewed and downloaded", async () => {
  const file = gzipSync("\ufeffQuestion;Response;Answer\r\nTwo and two?;4;4\r\n\r\nA;B;C;D\r\nThree?;3;3\r\n");
  const dataset = await api.upload(file, "name=night.csv.gz");
  expect(dataset).toMatchObject({
    name: "night.csv.gz",
    status: "ready",
    bytes: file.length,
    rows: 3,
    bad_rows: 1,
    completions: 2,
  });
  expect(dataset.mapping.columns).toEqual({ prompt: "Question", completion: "Response", reference: "Answer" });
  expect(dataset.problems).toEqual([expect.stringMatching(/^Line 4: /)]);
  expect(await api.lines(`/v1/datasets/${dataset.id}/rows?from=2&limit=1&columns=true`)).toEqual([
    {
      ...{ row: 2, id: null, place: "Line 5", group: { prompt: "Three?", completions: ["3"], reference: "3" } },
      columns: { Question: "Three?", Response: "3", Answer: "3" },
    },
  ]);
  expect(await download(dataset.id)).toEqual(file);
});

test("an ambiguous file fails with its columns, and is read again with a mapping", async () => {
  const rows = asLines([{ ask: "Q", left: "a", right: "b" }]);
  const failed = await api.upload(rows);
  expect([failed.status, failed.error.message]).toEqual(["failed", expect.stringContaining('"ask", "left", "right"')]);
  expect((await api.call("/v1/batches", { dataset: failed.id, scorer: "text" })).status).toBe(409);
  const mapping = { columns: { prompt: "ask", completion: "left", reference: "right" } };
  await api.ok(`/v1/datasets/${failed.id}/mapping`, mapping);
  expect(await api.read(failed.id)).toMatchObject({ status: "ready", error: null, rows: 1, mapping });
  expect(await api.upload(rows, `mapping=${JSON.stringify(mapping)}`)).toMatchObject({ status: "ready", mapping });

  await api.completed({ dataset: failed.id, scorer: "text" });
  expect((await api.call(`/v1/datasets/${failed.id}/mapping`, {})).body.error.code).toBe("wrong_status");
});

test.for([
  ["", "no rows"],
  ["{broken\n", "No row can be scored. Line 1"],
])("a file of %j fails", async ([text, message]) => {
  expect(await api.upload(text)).toMatchObject({
    status: "failed",
    error: { message: expect.stringContaining(message) },
  });
});

test("a body of unknown length is stored whole, and a repeat under its Idempotency-Key stores nothing", async () => {
  const send = (bytes: Buffer) =>
    api.sendBytes("/v1/datasets?name=a.jsonl", new Blob([bytes]).stream(), { "idempotency-key": "once" });
  const first = await send(LARGE);
  expect(await api.read(first.body.id)).toMatchObject({ status: "ready", bytes: LARGE.length, rows: 40 });
  expect((await download(first.body.id)).equals(LARGE)).toBe(true);

  const before = await storedBlobs();
  const again = await send(LARGE);
  expect([again.body, again.headers.get("idempotent-replayed")]).toEqual([first.body, "true"]);
  expect((await send(LARGE.subarray(1))).body.error.code).toBe("idempotency_conflict");
  await expect.poll(() => storedBlobs(), { timeout: 30_000 }).toEqual(before);
});

test("an upload that breaks off leaves nothing", async () => {
  const before = await Promise.all([storedBlobs(), api.ok("/v1/datasets")]);
  async function* breaking() {
    yield LARGE.subarray(0, 9 * MIB);
    await expect.poll(async () => (await storedBlobs()).length, { timeout: 30_000 }).toBeGreaterThan(before[0].length);
    throw new Error("The sender died.");
  }
  await expect(api.sendBytes("/v1/datasets", breaking())).rejects.toThrow();
  await expect.poll(() => Promise.all([storedBlobs(), api.ok("/v1/datasets")]), { timeout: 30_000 }).toEqual(before);
});

test("parts come in any order, and the missing ones are named", async () => {
  const { id, upload } = await api.ok("/v1/datasets/uploads", { name: "large.jsonl", bytes: LARGE.length });
  expect(upload).toEqual({ part_bytes: 16 * MIB, missing_parts: [0, 1] });
  const send = (part: number, bytes: Buffer) => api.sendBytes(`/v1/datasets/${id}/parts/${part}`, bytes);
  expect((await send(1, LARGE.subarray(16 * MIB))).status).toBe(200);
  expect((await send(0, LARGE.subarray(0, 99))).body.error.message).toContain("16,777,216 bytes");
  expect((await send(2, LARGE.subarray(0, 99))).body.error.message).toBe("The parts are 0 to 1.");
  expect((await api.call(`/v1/datasets/${id}/complete`, {})).body.error.message).toContain("missing parts first: 0.");
  expect((await api.ok(`/v1/datasets/${id}`)).upload.missing_parts).toEqual([0]);

  await send(0, LARGE.subarray(0, 16 * MIB));
  await api.post(`/v1/datasets/${id}/complete`);
  expect(await api.read(id)).toMatchObject({ status: "ready", rows: 40, bad_rows: 0 });
  expect((await download(id)).equals(LARGE)).toBe(true);
  expect((await send(1, LARGE.subarray(16 * MIB))).status).toBe(409);
});

test("an upload cannot be completed while a part is arriving, which would change rows that were read", async () => {
  const { id } = await api.ok("/v1/datasets/uploads", { name: "a.csv", bytes: 22 });
  const path = `/v1/datasets/${id}/parts/0`;
  await api.sendBytes(path, "prompt,completion\nQ,A\n");
  const slow = request(platform.url + path, {
    method: "POST",
    headers: { authorization: `Bearer ${api.key}`, "content-length": 22 },
  });
  slow.write("prompt,completion\n");
  // A remap is refused either way, and says when the part has begun.
  await expect
    .poll(async () => (await api.call(`/v1/datasets/${id}/mapping`, {})).body.error.message, { timeout: 30_000 })
    .toContain("Another request");
  expect((await api.call(`/v1/datasets/${id}/complete`, {})).body.error.message).toContain("still arriving");
  (await once(slow.end("Q,B\n"), "response"))[0].resume();
  await api.post(`/v1/datasets/${id}/complete`);
  expect((await api.lines(`/v1/datasets/${id}/rows`))[0].group.completions).toEqual(["B"]);
});

test("a file past the limit is refused before any of it is sent", async () => {
  const { status, body } = await api.call("/v1/datasets/uploads", { name: "huge", bytes: 10 * 2 ** 30 + 1 });
  expect([status, body.error.message]).toEqual([413, expect.stringContaining("10,240 MiB")]);
});

test("appends add up, each once, and a batch sees only those before it", async () => {
  const { id } = await api.ok("/v1/datasets/empty", { name: "run" });
  const append = (rows: unknown[], key = "") =>
    api.call(`/v1/datasets/${id}/rows`, { rows }, { headers: { "idempotency-key": key } });
  const rows = sums(12, 4);
  for (const _ of [1, 2])
    expect((await append(rows.slice(0, 6), "first")).body).toEqual({ rows: 6, bad_rows: 0, problems: [] });
  expect((await append([...rows.slice(6), { prompt: 1 }])).body).toMatchObject({
    rows: 7,
    problems: [expect.stringMatching(/^Line 7/)],
  });
  expect((await append([{ what: "is this" }])).status).toBe(400);

  const batch = await api.ok("/v1/batches", { dataset: id, scorer: "math" });
  await Promise.all(rows.map((row) => append([row])));
  expect(await api.stopped(batch.id)).toMatchObject({
    status: "completed",
    progress: { rows: 13 },
    groups: { sizes: { 4: 3 } },
  });
  expect(await api.ok(`/v1/datasets/${id}`)).toMatchObject({
    rows: 25,
    bad_rows: 1,
    completions: 24,
    problems: [expect.stringContaining(": Line 7")],
  });
  expect((await download(id)).toString().startsWith(asLines([...rows, { prompt: 1 }]))).toBe(true);
});

test("a bad row that is appended alone fails alone, unless it would be the first", async () => {
  const { id } = await api.ok("/v1/datasets/empty", { name: "run" });
  const bad = { rows: [{ prompt: 1, completion: "a" }] };
  expect((await api.call(`/v1/datasets/${id}/rows`, bad)).status).toBe(400);
  await api.ok(`/v1/datasets/${id}/rows`, { rows: sums(1) });
  expect(await api.ok(`/v1/datasets/${id}/rows`, bad)).toMatchObject({ rows: 1, bad_rows: 1 });
});

test("a list goes page by page, the newest first", async () => {
  const all = (await api.ok("/v1/datasets")).datasets;
  const first = await api.ok("/v1/datasets?limit=2");
  const second = await api.ok(`/v1/datasets?before=${first.next}`);
  expect([[...first.datasets, ...second.datasets], second.next]).toEqual([all, null]);
  expect(all[0].name).toBe("run");
});

test("deleting is refused while a batch needs the rows, and then removes their blobs and keeps the results", async () => {
  const before = await storedBlobs();
  const dataset = await api.dataset(sums(40));
  const { id } = await api.ok("/v1/batches", { dataset, scorer: "math", max_cost_micros: 0 });
  expect((await api.stopped(id)).status).toBe("paused");
  for (const path of [`/v1/datasets/${dataset}`, `/v1/batches/${id}`]) expect((await remove(path)).status).toBe(409);
  await api.ok(`/v1/batches/${id}/resume`, { max_cost_micros: 1000 });
  await api.stopped(id);
  const lines = await api.results(id);
  await expect
    .poll(async () => (await storedBlobs()).filter((name) => name.includes(`shards/${id}`)), { timeout: 30_000 })
    .toEqual([]);

  expect((await remove(`/v1/datasets/${dataset}`)).body).toEqual({ id: dataset, deleted: true });
  expect((await storedBlobs()).filter((name) => name.includes(dataset))).toEqual([]);
  expect((await api.call(`/v1/datasets/${dataset}`)).status).toBe(404);
  expect([lines.length, await api.results(id)]).toEqual([40, lines]);
  await remove(`/v1/batches/${id}`);
  expect(await storedBlobs()).toEqual(before);
});

test("blobs are out of reach without a worker's pass", async () => {
  const [name] = await storedBlobs();
  for (const method of ["GET", "PUT"]) {
    const { status } = await api.call(`/internal/blobs/${"0".repeat(64)}/${name}`, undefined, { method });
    expect(status).toBe(401);
  }
});
