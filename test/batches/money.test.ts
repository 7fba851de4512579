import { expect, test } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { newCustomer, withKey } from "../support/customers.ts";
import { sums, withJobs } from "../support/jobs.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const operator = withKey(platform.url, KEY);
await operator.ok("/v1/offers", {
  model: checkpoint("llama"),
  name: "acme/chat",
  input_tokens: 3e6,
  cached_tokens: 1e6,
});

/** With a dataset of 320 rows, whose checks cost 2 micro-units each, in shards of 10. */
async function customerWith(credit: number) {
  const { id, key } = await newCustomer(platform, credit);
  const api = withJobs(platform.url, key);
  return { api, account: id, request: { dataset: await api.dataset(sums(320)), scorer: "math" } };
}
const sum = (charges, field: string) => charges.reduce((total, charge) => total + charge[field], 0);

test("a batch costs what was estimated, and what the same groups cost in a request", async () => {
  const { api } = await customerWith(1e6);
  const rows = sums(64, 4);
  const request = { dataset: await api.dataset(rows), scorer: "acme/chat" };
  const groups = rows.flatMap(({ prompt }, row) =>
    row % 4 ? [] : { prompt, completions: rows.slice(row, row + 4).map(({ completion }) => completion) },
  );
  const { cost_micros, ...counts } = (await api.score("acme/chat", groups, { count_cached: "within_group" })).usage;
  const estimate = await api.ok("/v1/batches/estimate", request);
  expect(estimate).toMatchObject({
    cost_micros,
    usage: counts,
    rows: 64,
    groups: { sizes: { 4: 16 } },
    is_sampled: false,
  });

  const batch = await api.completed(request);
  const charges = await api.chargesOf(batch.id);
  expect([batch.cost_micros, -sum(charges, "amount_micros"), sum(charges, "completions")]).toEqual([
    cost_micros,
    cost_micros,
    64,
  ]);
  expect(await api.balance()).toEqual({ balance_micros: 1e6 - 2 * cost_micros, held_micros: 0 });
});

test("a large dataset is estimated from a sample", async () => {
  const { api } = await customerWith(1);
  const estimate = await api.ok("/v1/batches/estimate", { dataset: await api.dataset(sums(20_000)), scorer: "math" });
  expect(estimate).toMatchObject({ cost_micros: 40_000, usage: { checks: 20_000 }, is_sampled: true });
});

test("an account with no credit is refused", async () => {
  const { api, request } = await customerWith(0);
  const switched = { type: "switch", on: "reference", cases: { 2: "math" } };
  for (const scorer of ["math", switched, { type: "recipe", formula: "inner", components: { inner: switched } }]) {
    expect((await api.call("/v1/batches", { ...request, scorer })).body.error?.code).toBe("insufficient_credit");
  }
});

test("a batch pauses when credit runs out, shows what it has, and resumes", async () => {
  const { api, account, request } = await customerWith(250);
  const { id } = await api.ok("/v1/batches", request);
  const paused = await api.stopped(id);
  expect(paused).toMatchObject({
    status: "paused",
    error: {
      code: "insufficient_credit",
      message: expect.stringMatching(/has 10. Add credit, and resume the batch.$/),
    },
    cost_micros: 240,
    progress: { rows_done: 120 },
  });
  expect(await api.balance()).toEqual({ balance_micros: 10, held_micros: 0 });
  const early = await api.results(id);

  await operator.ok(`/v1/accounts/${account}/credits`, { amount_micros: 1000 });
  await api.post(`/v1/batches/${id}/resume`);
  expect(await api.stopped(id)).toMatchObject({ status: "completed", error: null, cost_micros: 640 });
  const lines = await api.results(id);
  expect(lines.map(({ results }) => results[0].score)).toEqual(sums(320).map((_, row) => Number(row % 3 > 0)));
  expect([early.length >= 100, early]).toEqual([true, lines.slice(0, early.length)]);
  expect((await api.balance()).balance_micros).toBe(610);
});

test("it never passes its cap, and goes on under a higher one", async () => {
  const { api, request } = await customerWith(1e6);
  const { id } = await api.ok("/v1/batches", { ...request, max_cost_micros: 99 });
  expect(await api.stopped(id)).toMatchObject({
    status: "paused",
    error: { code: "max_cost_reached" },
    cost_micros: 80,
  });
  await api.ok(`/v1/batches/${id}/resume`, { max_cost_micros: 640 });
  expect(await api.stopped(id)).toMatchObject({ status: "completed", cost_micros: 640 });
});

test("it spends under its key's cap, and goes on under another key", async () => {
  const { api, request } = await customerWith(1e6);
  const capped = await api.newKey({ cap_micros: 100 });
  const { id } = await capped.ok("/v1/batches", request);
  expect(await api.stopped(id)).toMatchObject({
    status: "paused",
    error: { code: "spending_cap_reached" },
    cost_micros: 100,
  });
  await api.post(`/v1/batches/${id}/resume`);
  expect(await api.stopped(id)).toMatchObject({ status: "completed", cost_micros: 640 });
});

test("when a scattered group is cut into several shards, only rows that are final are given", async () => {
  const { api } = await customerWith(1e6);
  const rows = Array.from({ length: 12 }, (_, row) => ({
    task: row === 1 || row === 2 ? row : 0,
    prompt: "Q",
    completion: "a".repeat(row === 1 || row === 2 ? 1 : 110_000),
    reference: "a",
  }));
  const { id } = await api.ok("/v1/batches", {
    dataset: await api.dataset(rows),
    scorer: "text",
    group_by: "task",
    max_cost_micros: 19,
  });
  expect(await api.stopped(id)).toMatchObject({ status: "paused" });
  const early = await api.results(id);
  await api.ok(`/v1/batches/${id}/resume`, { max_cost_micros: 100 });
  await api.stopped(id);
  const lines = await api.results(id);
  expect([lines.length, early, await api.results(id, "limit=5")]).toEqual([
    12,
    lines.slice(0, early.length),
    lines.slice(0, 5),
  ]);
});

test("a start that is sent twice under one Idempotency-Key makes one batch", async () => {
  const { api, request } = await customerWith(1e6);
  const [first, second] = await Promise.all(
    [1, 2].map(() => api.ok("/v1/batches", request, { headers: { "idempotency-key": "k" } })),
  );
  expect([second.id, (await api.ok("/v1/batches")).batches.length]).toEqual([first.id, 1]);
});

test("a saved scorer's version and a model's weights stay as they were at the start", async () => {
  const { api } = await customerWith(1e6);
  await operator.ok("/v1/offers", { model: checkpoint("llama"), name: "acme/moving" });
  await api.ok("/v1/scorers", { name: "mine", scorer: "acme/moving" });
  const request = { dataset: await api.dataset(sums(16)), scorer: "mine" };
  const undisturbed = await api.completed(request);
  const { id } = await api.ok("/v1/batches", { ...request, max_cost_micros: 0 });
  await api.stopped(id);

  await api.ok("/v1/scorers", { name: "mine", scorer: "math" });
  await operator.ok("/v1/offers", { model: checkpoint("bert"), name: "acme/moving" });
  const fingerprint = async () => (await api.score("acme/moving", [])).scorer.fingerprint;
  await expect.poll(fingerprint, { timeout: 60_000, interval: 250 }).not.toBe(undisturbed.scorer.fingerprint);
  await api.ok(`/v1/batches/${id}/resume`, { max_cost_micros: 1e6 });
  expect(await api.stopped(id)).toMatchObject({ status: "completed", scorer: { name: "mine@1" } });
  expect(await api.results(id)).toEqual(undisturbed.lines);
});
