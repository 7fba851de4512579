import { appendFileSync, readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { Rewardline } from "../../cli/client/index.ts";
import { collected } from "../support/collected.ts";
import { newCustomer } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { gatedVerifier } from "../support/gate.ts";
import { cutAfter, meddlingProxy } from "../support/meddling-proxy.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { fileOf } from "../support/rows.ts";

const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const endpoints = await startFakeEndpoints();
const client = new Rewardline({ url: platform.url, key: KEY });
const MIB = 2 ** 20;
/** What the edge ends a broken stream with. */
const trailerOf = (headers: Record<string, string>) =>
  `\n${JSON.stringify({ error: { code: "worker_unavailable", message: "It broke.", request_id: headers["x-request-id"] } })}\n`;

/** Every third is right. */
const rowsOf = (count: number, more = {}) =>
  Array.from({ length: count }, (_, id) => ({
    id,
    prompt: `Où ${id}?`,
    completion: `${id % 3}`,
    reference: "0",
    ...more,
  }));
const scoresOf = (count: number) => Array.from({ length: count }, (_, id) => (id % 3 === 0 ? 1 : 0));
const large = fileOf(rowsOf(36, { padding: "x".repeat(MIB) }));

async function stored(rows: unknown[], by = client) {
  return by.datasets.wait((await by.datasets.upload(fileOf(rows))).id);
}
async function proxied(options = {}) {
  const proxy = await meddlingProxy(platform);
  return { proxy, through: new Rewardline({ url: proxy.url, key: KEY, ...options }) };
}

describe("datasets", () => {
  test("bytes go in one request with their mapping, and are listed, read, downloaded and deleted", async () => {
    const { proxy, through } = await proxied();
    const bytes = Buffer.from("asked,said\nHi,Hello\nBye,Later\n");
    const mapping = { columns: { prompt: "asked", completion: "said" } };
    const { id } = await through.datasets.upload(bytes, { name: "a&b.csv", mapping });
    expect(proxy.lines).toHaveLength(1);
    expect(await client.datasets.wait(id)).toMatchObject({ status: "ready", name: "a&b.csv", rows: 2, mapping });
    expect(await collected(client.datasets.rows(id, { from: 1, columns: true }))).toMatchObject([
      { row: 1, group: { prompt: "Bye", completions: ["Later"] }, columns: { asked: "Bye", said: "Later" } },
    ]);
    expect(await buffer(client.datasets.download(id))).toEqual(bytes);
    expect((await client.datasets.list({ limit: 1 })).datasets).toMatchObject([{ id }]);
    await client.datasets.delete(id);
    await expect(client.datasets.get(id)).rejects.toMatchObject({ code: "not_found" });
  });

  test("a file that cannot be read says why, and is read again with a mapping", async () => {
    const failed = await stored([{ asked: "Hi", said: "Hello" }]);
    expect(failed.status).toBe("failed");
    await expect(collected(client.datasets.rows(failed.id))).rejects.toThrow(/asked/);
    await client.datasets.remap(failed.id, { columns: { prompt: "asked", completion: "said" } });
    expect(await client.datasets.wait(failed.id)).toMatchObject({ status: "ready", rows: 1 });
  });

  test("an upload that broke off goes on with its missing parts", async () => {
    const { proxy, through } = await proxied({ retries: 0 });
    proxy.meddle = ({ line, forward, response }) => (line.endsWith("/parts/2") ? void response.destroy() : forward());
    let resume: string | undefined;
    const broken = through.datasets.upload(large, { onProgress: ({ id }) => (resume = id) });
    await expect(broken).rejects.toMatchObject({ code: "unreachable" });
    const missing = (await client.datasets.get(resume)).upload.missing_parts;
    expect(missing).toContain(2);
    await expect(client.datasets.upload(fileOf(rowsOf(1)), { resume })).rejects.toMatchObject({ param: "resume" });

    const again = await proxied();
    const progress = [];
    await again.through.datasets.upload(large, { resume, onProgress: ({ bytes }) => progress.push(bytes) });
    const sent = again.proxy.lines.flatMap((line) => line.match(/(?<=parts\/)\d+/) ?? []).map(Number);
    expect(missing).toEqual(expect.arrayContaining(sent));
    expect([progress[0] > 0, progress.at(-1)]).toEqual([true, readFileSync(large).length]);
    expect(await client.datasets.wait(resume)).toMatchObject({ status: "ready", rows: 36 });
    expect((await buffer(client.datasets.download(resume))).equals(readFileSync(large))).toBe(true);
  });

  test("a file that changes under its upload is never completed", async () => {
    const path = fileOf(readFileSync(large));
    let id: string;
    const uploading = client.datasets.upload(path, {
      onProgress(progress) {
        id = progress.id;
        appendFileSync(path, "\n");
      },
    });
    await expect(uploading).rejects.toMatchObject({ code: "file_changed" });
    expect((await client.datasets.get(id)).status).toBe("uploading");
  });

  test.for([
    ["bytes", 20, { padding: "é".repeat(MIB / 2) }],
    ["JSON values", 12, { padding: Array(50_000).fill(0) }],
  ])(
    "an append past the limit on %s is split, and stored once and in order though answers are lost",
    async ([, count, more]) => {
      const { proxy, through } = await proxied();
      const { id } = await client.datasets.create({ name: "trainer.jsonl" });
      const rows = [...rowsOf(count, more), { prompt: "No completion" }];
      expect((await platform.call(`/v1/datasets/${id}/rows`, { rows })).status).toBe(413);
      proxy.meddle = async ({ forward, response }) => {
        const answer = await forward();
        return proxy.lines.length === 2 ? void response.destroy() : answer;
      };
      expect(await through.datasets.append(id, rows)).toMatchObject({
        rows: count + 1,
        bad_rows: 1,
        problems: [expect.stringContaining(`rows[${count}]: `)],
      });
      expect((await collected(client.datasets.rows(id))).map((row) => row.id)).toEqual([...Array(count).keys(), null]);
    },
  );

  test("an append keeps a bigint's digits, and refuses a list with an oversized row before sending any", async () => {
    const { id } = await client.datasets.create({ name: "trainer.jsonl" });
    const rows = [...rowsOf(5, { padding: "x".repeat(MIB) }), { prompt: "x".repeat(8 * MIB) }];
    await expect(client.datasets.append(id, rows)).rejects.toMatchObject({ param: "rows[5]", appendedRows: 0 });
    await client.datasets.append(id, rowsOf(1, { id: 2n ** 64n + 1n }).values());
    expect(await collected(client.datasets.rows(id))).toMatchObject([{ id: "18446744073709551617" }]);
  });
});

describe("streams", async () => {
  const dataset = await stored(rowsOf(50));
  const { id } = await client.batches.wait((await client.batches.create({ dataset: dataset.id, scorer: "text" })).id);
  const linesOf = (body: Buffer) => body.toString().split(/(?<=\n)/);
  const damages = {
    "cut inside a character": (body: Buffer, response) =>
      cutAfter(response, body.subarray(0, body.indexOf("ù", 200) + 1 || 333)),
    "ended early at a line's end": (body: Buffer) => linesOf(body).slice(0, 20).join(""),
    "ended early inside a line": (body: Buffer) => body.subarray(0, 333),
    "ended by an error": (body: Buffer, _, headers) => body.subarray(0, 333) + trailerOf(headers),
    "missing a row": (body: Buffer) => linesOf(body).toSpliced(20, 1).join(""),
    "repeating a row": (body: Buffer) => linesOf(body).toSpliced(20, 0, linesOf(body)[19]).join(""),
  };

  test.for(Object.keys(damages))("an answer %s is mended", async (name) => {
    const { proxy, through } = await proxied();
    proxy.meddle = async ({ line, forward, response }) => {
      const answer = await forward();
      const body = line.includes("from=0") ? damages[name](answer.body, response, answer.headers) : answer.body;
      return body && { ...answer, body };
    };
    const lines = await collected(through.batches.results(id));
    expect(lines.map(({ row, results }) => [row, results[0].score])).toEqual([...scoresOf(50).entries()]);
    expect((await collected(through.datasets.rows(dataset.id))).map(({ group }) => group.prompt)).toEqual(
      rowsOf(50).map(({ prompt }) => prompt),
    );
  });

  test("results that stay short are an error", async () => {
    const { proxy, through } = await proxied({ retries: 1 });
    proxy.meddle = async ({ line, forward }) => {
      const answer = await forward();
      return line.includes("/results")
        ? { ...answer, body: Buffer.from(linesOf(answer.body).slice(0, -1).join("")) }
        : answer;
    };
    await expect(collected(through.batches.results(id))).rejects.toThrow(/breaking off at row 49/);
  });

  test("a download of several files has whole lines and no error, wherever it breaks", async () => {
    const { id } = await client.datasets.create({ name: "trainer.jsonl" });
    for (const row of rowsOf(3)) await client.datasets.append(id, [row]);
    const whole = readFileSync(fileOf(rowsOf(3)));
    const { proxy, through } = await proxied();
    const line = whole.length / 3;
    // A negative place is a break with no error after it.
    const breaks = [0, -line, line + 9, 2 * line - 1, 2 * line, 3 * line - 2, 2 - 3 * line].values();
    proxy.meddle = async ({ line, forward }) => {
      const answer = await forward();
      const end = line.endsWith("/file") ? breaks.next().value : undefined;
      if (end === undefined) return answer;
      const trailer = Buffer.from(end < 0 ? "" : trailerOf(answer.headers));
      return { ...answer, body: Buffer.concat([answer.body.subarray(0, Math.abs(end)), trailer]) };
    };
    expect(`${await buffer(through.datasets.download(id))}`).toBe(`${whole}`);
    expect(breaks.next().done).toBe(true);
  });

  test("a range is kept to, and a download that is cut goes on", async () => {
    expect((await collected(client.batches.results(id, { from: 47, limit: 2 }))).map(({ row }) => row)).toEqual([
      47, 48,
    ]);
    const { proxy, through } = await proxied();
    proxy.meddle = async ({ forward, response }) => {
      const answer = await forward();
      return proxy.lines.length === 2 ? cutAfter(response, answer.body.subarray(0, 1000)) : answer;
    };
    expect(await buffer(through.datasets.download(dataset.id))).toEqual(readFileSync(fileOf(rowsOf(50))));
  });
});

describe("batches", () => {
  test("one is quoted, pauses at its cap, and is followed to its end through an outage", async () => {
    const customer = await newCustomer(platform);
    const { proxy, through } = await proxied({ key: customer.key, retries: 0 });
    const request = { dataset: (await stored(rowsOf(30), through)).id, scorer: "text", max_cost_micros: 1 };
    expect(await through.batches.estimate(request)).toMatchObject({ rows: 30, cost_micros: 60 });
    const { id } = await through.batches.create(request, { idempotencyKey: "once" });
    expect((await through.batches.create(request, { idempotencyKey: "once" })).id).toBe(id);
    const seen = [];
    expect((await through.batches.wait(id, { onProgress: ({ status }) => seen.push(status) })).status).toBe("paused");
    expect(seen.at(-1)).toBe("paused");
    await expect(collected(through.batches.results(id, { follow: true }))).rejects.toMatchObject({
      code: "batch_paused",
    });

    await through.batches.resume(id, { max_cost_micros: 100 });
    proxy.lines.length = 0;
    proxy.meddle = ({ forward, response }) =>
      [2, 3, 4].includes(proxy.lines.length) ? void response.destroy() : forward();
    const lines = await collected(through.batches.results(id, { follow: true }));
    expect(lines.map(({ results }) => results[0].score)).toEqual(scoresOf(30));
    expect((await through.batches.list()).batches).toMatchObject([{ id, status: "completed", cost_micros: 60 }]);
    await through.batches.delete(id);
    expect((await through.batches.list()).batches).toEqual([]);
  });

  test("one is paused, cancelled and retried, and a signal ends only the wait", async () => {
    const customer = await newCustomer(platform);
    const own = new Rewardline({ url: platform.url, key: customer.key });
    const gate = await gatedVerifier(endpoints, customer);
    const { id } = await own.batches.create({
      dataset: (await stored(rowsOf(3), own)).id,
      scorer: gate.request().scorer,
    });
    await gate.reached(1);
    const stop = new AbortController();
    await expect(own.batches.wait(id, { signal: stop.signal, onProgress: () => stop.abort("Enough") })).rejects.toBe(
      "Enough",
    );
    expect(await collected(own.batches.results(id, { follow: false }))).toEqual([]);
    expect((await own.batches.pause(id)).status).toBe("paused");
    expect((await own.batches.cancel(id)).status).toBe("cancelled");
    expect((await collected(own.batches.results(id))).map(({ results }) => results[0].error.code)).toEqual(
      Array(3).fill("not_scored"),
    );
    gate.open();
    await own.batches.retry(id);
    expect(await own.batches.wait(id)).toMatchObject({ status: "completed", summary: { scored: 3 } });
  });
});
