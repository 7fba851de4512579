import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { jsonLines } from "./command.ts";
import { withKey } from "./customers.ts";

export const asLines = (rows: unknown[]) =>
  rows.map((row) => `${typeof row === "string" ? row : JSON.stringify(row)}\n`).join("");

/** Datasets and batches over plain HTTP, with one key. */
export function withJobs(url: string, key: string) {
  const caller = withKey(url, key);
  const post = (path: string) => caller.ok(path, undefined, { method: "POST" });
  async function sendBytes(path: string, body: BodyInit, headers = {}) {
    const init = { method: "POST", body, duplex: "half", headers: { authorization: `Bearer ${key}`, ...headers } };
    const response = await fetch(url + path, init);
    return { status: response.status, headers: response.headers, body: await response.json() };
  }
  async function until(path: string, isThere: (job) => unknown) {
    for (const endsAt = Date.now() + 400_000; ; await sleep(25)) {
      const job = await caller.ok(path);
      if (isThere(job)) return job;
      expect(Date.now(), JSON.stringify(job)).toBeLessThan(endsAt);
    }
  }
  async function lines(path: string) {
    const response = await fetch(url + path, { headers: { authorization: `Bearer ${key}` } });
    const text = await response.text();
    expect(response.status, text).toBe(200);
    return text === "" ? [] : jsonLines(text);
  }
  const read = (id: string) => until(`/v1/datasets/${id}`, ({ status }) => status !== "processing");
  const stopped = (id: string) =>
    until(`/v1/batches/${id}`, ({ status }) => status !== "queued" && status !== "running");
  async function upload(content: BodyInit, query = "name=rows.jsonl") {
    const { status, body } = await sendBytes(`/v1/datasets?${query}`, content);
    expect(status, JSON.stringify(body)).toBe(200);
    return read(body.id);
  }
  const results = (id: string, query = "") => lines(`/v1/batches/${id}/results?${query}`);
  return {
    ...{ ...caller, post, sendBytes, until, lines, read, stopped, upload, results },
    /** The id of a ready dataset. */
    async dataset(rows: unknown[]): Promise<string> {
      const dataset = await upload(asLines(rows));
      expect(dataset.error).toBeNull();
      return dataset.id;
    },
    /** A batch that must complete, with its lines. */
    async completed(request: object) {
      const batch = await stopped((await caller.ok("/v1/batches", request)).id);
      expect([batch.status, batch.error]).toEqual(["completed", null]);
      return { ...batch, lines: await results(batch.id) };
    },
    /** The ledger's charges for a batch. */
    async chargesOf(id: string) {
      const charges = [];
      for (let before = Number.MAX_SAFE_INTEGER; before; ) {
        const { entries, next } = await caller.ok(`/v1/ledger?limit=1000&before=${before}`);
        charges.push(...entries.filter(({ request_id }) => request_id.startsWith(id)));
        before = next;
      }
      return charges;
    },
  };
}

/** Rows for `math`, of which those whose index is a multiple of three are wrong. `size` adjacent rows share a prompt. */
export function sums(count: number, size = 1) {
  return Array.from({ length: count }, (_, index) => {
    const number = Math.floor(index / size);
    const completion = `Try ${index}: \\boxed{${number + (index % 3 === 0 ? 2 : 1)}}`;
    return { id: `q${index}`, prompt: `What is ${number} + 1?`, completion, reference: `${number + 1}` };
  });
}
