import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { isolated } from "../support/command.ts";
import { checks, newCustomer } from "../support/customers.ts";
import { failing, inTurn, stalling, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { withJobs } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform({ env: isolated({ REWARDLINE_ALLOW_PRIVATE_ENDPOINTS: "1" }) });
const fake = await startFakeEndpoints();
const api = withJobs(platform.url, (await newCustomer(platform)).key);
/** Five shards of eight. A completion is its row's number, and so is its score. A call costs 10 micro-units. */
const NUMBERS = [...Array(40).keys()];
const dataset = await api.dataset(NUMBERS.map((row) => ({ prompt: `P${row >> 2}`, completion: `${row}` })));
const scores = async (id: string) =>
  (await api.results(id)).map(({ results: [{ score, error }] }) => score ?? error.code);
const rowsDone = (id: string, rows: number) =>
  api.until(`/v1/batches/${id}`, ({ progress }) => progress.rows_done === rows);

/** A remote verifier that holds back the rows that `rule` calls "wait", until that changes and `release` is called. */
async function verifier(rule: (row: number) => "wait" | "fail" | undefined, max_concurrency = 64) {
  const waiting: (() => void)[] = [];
  const own = { rule };
  const endpoint = fake.serve(async ({ json }, response) => {
    const row = Number(json.completion);
    while (own.rule(row) === "wait") await new Promise<void>((resolve) => waiting.push(resolve));
    return own.rule(row) === "fail" ? void response.writeHead(422).end() : { score: row };
  });
  await api.ok("/v1/endpoints", { name: endpoint.name, url: endpoint.url, retries: 0, max_concurrency });
  return {
    scorer: { type: "remote", endpoint: endpoint.name },
    asked: () => endpoint.received.map(({ json }) => Number(json.completion)),
    release(next: typeof rule = () => undefined) {
      own.rule = next;
      for (const resolve of waiting.splice(0)) resolve();
    },
  };
}

test("while it runs, results stop at the first unfinished row, and progress has a rate", async () => {
  const { scorer, release } = await verifier((row) => (row === 17 ? "wait" : undefined));
  const { id } = await api.ok("/v1/batches", { dataset, scorer });
  const { status, progress } = await rowsDone(id, 32);
  expect([status, progress.rows_per_second > 0, progress.seconds_left > 0]).toEqual(["running", true, true]);
  expect(await scores(id)).toEqual(NUMBERS.slice(0, 16));
  expect(await api.results(id, "from=16")).toEqual([]);
  release();
  await api.stopped(id);
  expect(await scores(id)).toEqual(NUMBERS);
});

test("with GDPO no row is final until the end", async () => {
  const { scorer, release } = await verifier((row) => (row === 39 ? "wait" : undefined));
  const { id } = await api.ok("/v1/batches", { dataset, scorer, advantage: "gdpo" });
  await rowsDone(id, 32);
  expect(await api.results(id)).toEqual([]);
  release();
});

test("cancelling keeps and charges what finished, and a retry scores only the rest", async () => {
  const { scorer, release, asked } = await verifier((row) => (row === 17 ? "wait" : undefined));
  const { id } = await api.ok("/v1/batches", { dataset, scorer });
  await rowsDone(id, 32);
  expect(await api.post(`/v1/batches/${id}/cancel`)).toMatchObject({ status: "cancelled", cost_micros: 320 });
  expect(await scores(id)).toEqual(NUMBERS.map((row) => (row >> 3 === 2 ? "not_scored" : row)));
  const { summary } = await api.until(`/v1/batches/${id}`, (batch) => batch.summary);
  expect([summary.scored, summary.errors[0].count, (await api.balance()).held_micros]).toEqual([32, 8, 0]);

  release();
  await api.post(`/v1/batches/${id}/retry`);
  expect(await api.stopped(id)).toMatchObject({
    status: "completed",
    cost_micros: 400,
    summary: { scored: 40, errors: [] },
  });
  expect(await scores(id)).toEqual(NUMBERS);
  expect(asked().slice(40).sort()).toEqual(NUMBERS.slice(16, 24));
});

test("a retry asks only for the failed rows, and their groups' advantages follow", async () => {
  const { scorer, release, asked } = await verifier((row) => (row === 1 || row === 30 ? "fail" : undefined));
  const { id, progress, cost_micros } = await api.completed({ dataset, scorer, advantage: "dr_grpo" });
  expect([progress.failed, cost_micros]).toEqual([2, 380]);
  release();
  await api.post(`/v1/batches/${id}/retry`);
  expect(await api.stopped(id)).toMatchObject({
    status: "completed",
    cost_micros: 400,
    progress: { rows_done: 40, scored: 40, failed: 0 },
  });
  expect(asked().slice(40).sort()).toEqual([1, 30]);
  expect((await api.results(id)).map(({ results }) => results[0].advantage)).toEqual(
    NUMBERS.map((row) => (row % 4) - 1.5),
  );
});

test("a pause holds until it is resumed, and so does the revocation of its key", async () => {
  const { scorer, release } = await verifier(() => "wait");
  const other = await api.newKey();
  const { id } = await api.ok("/v1/batches", { dataset, scorer });
  await api.until(`/v1/batches/${id}`, ({ status }) => status === "running");
  expect(await api.post(`/v1/batches/${id}/pause`)).toMatchObject({ status: "paused", error: null, cost_micros: 0 });
  expect((await api.call(`/v1/batches/${id}/retry`, {})).status).toBe(409);

  await other.ok(`/v1/batches/${id}/resume`, {});
  await api.ok(`/v1/keys/${other.keyId}`, undefined, { method: "DELETE" });
  release();
  expect(await api.stopped(id)).toMatchObject({ status: "paused", error: { code: "unauthorized" } });
  await api.post(`/v1/batches/${id}/resume`);
  expect(await api.stopped(id)).toMatchObject({ status: "completed", cost_micros: 400 });
});

test("an endpoint that is moved fails the batch, and does not change its scores", async () => {
  const { scorer } = await verifier(() => undefined);
  const { id } = await api.ok("/v1/batches", { dataset, scorer, max_cost_micros: 80 });
  await api.stopped(id);
  await api.ok("/v1/endpoints", { name: scorer.endpoint, url: fake.serve(() => ({ score: -1 })).url });
  await api.ok(`/v1/batches/${id}/resume`, { max_cost_micros: 1000 });
  expect(await api.stopped(id)).toMatchObject({ status: "failed", error: { code: "fingerprint_mismatch" } });
  expect((await scores(id)).filter((score, row) => score !== row)).toEqual(Array(32).fill("not_scored"));
});

test("an interactive request passes a batch's queued calls", async () => {
  const { scorer, release, asked } = await verifier(() => "wait", 1);
  const { id } = await api.ok("/v1/batches", { dataset, scorer });
  await fake.until(() => asked().length === 1);
  const { held_micros } = await api.until("/v1/balance", (balance) => balance.held_micros >= 240);
  const answer = api.score(scorer, [{ prompt: "", completions: ["99"] }]);
  await api.until("/v1/balance", (balance) => balance.held_micros > held_micros);
  // A call that is sent later has reached the worker when it is answered.
  await api.score("text", [{ prompt: "", reference: "a", completions: ["a"] }]);
  release();
  await Promise.all([answer, api.stopped(id)]);
  expect(asked().indexOf(99)).toBe(1);
});

test("batches that wait leave credit for a request, and room for another batch", async () => {
  const poor = withJobs(platform.url, (await newCustomer(platform, 240)).key);
  const endpoint = fake.serve(stalling);
  await poor.ok("/v1/endpoints", { name: endpoint.name, url: endpoint.url, timeout_ms: 600_000 });
  const rows = await poor.dataset(NUMBERS.map((row) => ({ prompt: `${row}`, completion: "a" })));
  const { id } = await poor.ok("/v1/batches", { dataset: rows, scorer: { type: "remote", endpoint: endpoint.name } });
  await fake.until(() => endpoint.received.length >= 16);
  expect((await poor.ok("/v1/score", checks(3))).usage.cost_micros).toBe(6);
  expect(await poor.balance()).toEqual({ balance_micros: 74, held_micros: 160 });
  await poor.post(`/v1/batches/${id}/cancel`);

  const { scorer, release } = await verifier(() => "wait");
  const slow = await Promise.all([1, 2, 3].map(() => api.ok("/v1/batches", { dataset, scorer })));
  await api.until("/v1/balance", ({ held_micros }) => held_micros >= 720);
  await api.completed({ dataset, scorer: "text" });
  release();
  for (const batch of slow) await api.stopped(batch.id);
});

test("the webhook is signed, and sent again under the same id until it is taken", async () => {
  const secret = `whsec_${btoa("a secret of twenty-four b")}`;
  const hook = fake.serve(inTurn(failing(500), () => ({})));
  const settings = { name: hook.name, url: hook.url, retries: 0 };
  await api.ok("/v1/endpoints", settings);
  const request = { dataset, scorer: (await verifier(() => undefined)).scorer, webhook: hook.name };
  expect((await api.call("/v1/batches", request)).body.error.param).toBe("webhook");

  await api.ok("/v1/endpoints", { ...settings, secret });
  const { id } = await api.ok("/v1/batches", request);
  await api.until(`/v1/batches/${id}`, ({ webhook }) => webhook.status === "delivered");
  expect(
    hook.received.map(({ body, headers }) => [headers["webhook-id"], new Webhook(secret).verify(body, headers)]),
  ).toEqual(
    Array(2).fill([
      hook.received[0].headers["webhook-id"],
      expect.objectContaining({ type: "batch.completed", data: expect.objectContaining({ id, cost_micros: 400 }) }),
    ]),
  );
});
