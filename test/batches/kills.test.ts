import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { newCustomer, withKey } from "../support/customers.ts";
import { sums, withJobs } from "../support/jobs.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { descendants, killAll, stillRunning } from "../support/processes.ts";
import { seededRandom } from "../support/random.ts";
import { seenBy, watchedCommand } from "../support/watched.ts";

const KILLS = 10;
const CREDIT = 100_000_000;
const ROWS = 3000;

test("killed ten times, with messages lost and repeated, a batch gives the results and the bill of an undisturbed one", {
  timeout: 900_000,
}, async () => {
  const random = seededRandom(7);
  let platform = await startPlatform();
  await withKey(platform.url, KEY).ok("/v1/offers", {
    model: checkpoint("llama"),
    name: "acme/chat",
    input_tokens: 123_457,
  });
  const { id: account, key } = await newCustomer(platform, CREDIT);
  let api = withJobs(platform.url, key);
  const rows = sums(ROWS, 2).map((row, index) =>
    index % 997 === 0 ? "{broken" : { ...row, task: (index >> 1) % 750 },
  );
  const scorer = { type: "recipe", components: { right: "math", liked: "acme/chat" }, formula: "right + liked" };
  const request = { dataset: await api.dataset(rows), scorer, group_by: "task", advantage: "gdpo" };
  const undisturbed = await api.completed(request);
  await platform.stop();

  const program = await watchedCommand([0, 3, 2, 0, 1]);
  platform = await startPlatform({ data: platform.data, program });
  api = withJobs(platform.url, key);
  const { id } = await api.ok("/v1/batches", request);
  const doneAtKills: number[] = [];
  for (let kill = 0; kill < KILLS + 2; kill++) {
    // The first comes while the rows are grouped, and the others after some progress each.
    const wanted = kill === 0 ? 0 : doneAtKills[kill - 1] + 1;
    const { progress, status } = await api.until(`/v1/batches/${id}`, (batch) => batch.progress.rows_done >= wanted);
    doneAtKills.push(progress.rows_done);
    expect(["queued", "running"]).toContain(status);
    // Twice only the worker dies, and the edge lives to see it.
    const isWorkerOnly = kill === 3 || kill === 7;
    const pids = isWorkerOnly ? descendants(platform.pid, "worker.js") : [platform.pid, ...descendants(platform.pid)];
    await sleep(random() * 60);
    killAll(pids);
    if (isWorkerOnly) continue;
    await platform.ended;
    await expect.poll(() => stillRunning(pids), { timeout: 60_000 }).toEqual([]);
    platform = await startPlatform({ data: platform.data, program });
    api = withJobs(platform.url, key);
  }

  const batch = await api.stopped(id);
  const { lines, ...expected } = undisturbed;
  expect(batch).toEqual({ ...expected, id, created_at: batch.created_at, ended_at: batch.ended_at });
  expect(await api.results(id)).toEqual(lines);
  const bill = async (of: string) =>
    (await api.chargesOf(of))
      .map(({ reference, amount_micros, completions, input_tokens, cached_tokens, checks }) =>
        [reference.replace(of, ""), amount_micros, completions, input_tokens, cached_tokens, checks].join(),
      )
      .sort();
  expect(await bill(id)).toEqual(await bill(undisturbed.id));
  expect(await api.balance()).toEqual({ balance_micros: CREDIT - 2 * batch.cost_micros, held_micros: 0 });
  expect((await withKey(platform.url, KEY).ok(`/v1/accounts/${account}/ledger/verification`)).problems).toEqual([]);
  const { messages } = await seenBy(platform);
  expect(Math.min(messages.dropped, messages.repeated)).toBeGreaterThan(0);
  console.log({ doneAtKills, shards: (await bill(id)).length, cost_micros: batch.cost_micros });
});

test("acknowledged appends, and an upload in parts, outlive a kill", async () => {
  let platform = await startPlatform();
  let api = withJobs(platform.url, KEY);
  const { id } = await api.ok("/v1/datasets/empty", { name: "run" });
  const upload = await api.ok("/v1/datasets/uploads", { name: "a.csv", bytes: 22 });
  await api.sendBytes(`/v1/datasets/${upload.id}/parts/0`, "prompt,completion\nQ,A\n");
  const pids = [platform.pid, ...descendants(platform.pid)];
  for (const row of sums(5)) await api.ok(`/v1/datasets/${id}/rows`, { rows: [row] });
  killAll(pids);
  await platform.ended;

  platform = await startPlatform({ data: platform.data });
  api = withJobs(platform.url, KEY);
  expect((await api.lines(`/v1/datasets/${id}/rows?columns=true`)).map(({ columns }) => columns)).toEqual(sums(5));
  await api.post(`/v1/datasets/${upload.id}/complete`);
  expect(await api.read(upload.id)).toMatchObject({ status: "ready", rows: 1 });
});

test("with every message lost, the alarm alone finishes a batch", async () => {
  const platform = await startPlatform({ program: await watchedCommand([0]) });
  const api = withJobs(platform.url, KEY);
  expect((await api.completed({ dataset: await api.dataset(sums(9)), scorer: "math" })).summary.passed).toBe(6);
});

test("a stream that breaks does not look whole", async () => {
  const platform = await startPlatform();
  const dataset = await withJobs(platform.url, KEY).dataset(
    Array(600).fill({ prompt: "Q", completion: "x".repeat(100_000) }),
  );
  async function broken(route: string) {
    const response = await fetch(`${platform.url}/v1/datasets/${dataset}/${route}`, {
      headers: { authorization: `Bearer ${KEY}` },
    });
    const reader = response.body.getReader();
    await reader.read();
    reader.releaseLock();
    killAll(descendants(platform.pid, "files/main.js"));
    return [response.headers.get("x-rewardline-rows"), (await text(response.body)).trimEnd().split("\n").at(-1)];
  }
  const [promised, last] = await broken("rows");
  expect([promised, JSON.parse(last).error.code]).toEqual(["600", "worker_unavailable"]);
  await expect(broken("file")).rejects.toThrow("terminated");

  // A reader that leaves frees its process.
  for (const route of ["rows", "file"]) {
    const leaving = new AbortController();
    const response = await fetch(`${platform.url}/v1/datasets/${dataset}/${route}`, {
      headers: { authorization: `Bearer ${KEY}` },
      signal: leaving.signal,
    });
    await response.body.getReader().read();
    leaving.abort();
    await expect.poll(() => descendants(platform.pid, "files/main.js"), { timeout: 60_000 }).toEqual([]);
  }
});
