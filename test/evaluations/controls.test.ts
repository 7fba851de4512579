import { dirname } from "node:path";
import { expect, test } from "vitest";
import { newCustomer } from "../support/customers.ts";
import { withEvaluations } from "../support/evaluations.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { sums } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";
import { descendants, stillRunning } from "../support/processes.ts";
import { filesWith } from "../support/scratch.ts";

const CREDIT = 10_000_000;
const args = ["--allow-private-endpoints"];
const fake = await startFakeEndpoints();
let platform = await startPlatform({ args });
const { key } = await newCustomer(platform, CREDIT);
let api = withEvaluations(platform.url, key);

/** While this is set, the second scorer never answers for the later rows. */
let isStalling = false;
const endpoint = fake.serve(({ json: { completion } }) => {
  const row = Number(/\d+/.exec(completion)[0]);
  return isStalling && row >= 48 ? undefined : row % 7;
});
const hook = fake.serve(() => ({}));
await api.ok("/v1/endpoints", { name: "ranker", url: endpoint.url, retries: 0, max_concurrency: 64 });
await api.ok("/v1/endpoints", { name: "hook", url: hook.url, secret: "secret" });

const request = {
  ...{ dataset: await api.dataset(sums(96, 4)), scorer: "math", compare: [{ type: "remote", endpoint: "ranker" }] },
  task: { type: "best_of_n", checker: "math" },
};
const undisturbed = await api.evaluated(request);

/** All that must not depend on how it ran. */
async function outcomeOf({ id, metrics, comparisons, summary, cost_micros, progress, scoring, checker }) {
  const charges = (await api.chargesOf(id)).map((each) => `${each.reference.replace(id, "")} ${each.amount_micros}`);
  const costs = [scoring, comparisons[0].scoring, checker.scoring].map((each) => each.cost_micros);
  const compared = comparisons.map((each) => [each.metrics, each.difference]);
  return {
    metrics,
    compared,
    summary,
    cost_micros,
    costs,
    progress,
    charges: charges.sort(),
    page: await api.page(id),
  };
}
const expected = await outcomeOf(undisturbed);

/** It has scored all of the checker and of `math`, and half of the second scorer. */
async function stalled(): Promise<string> {
  isStalling = true;
  const { id } = await api.ok("/v1/evaluations", request);
  await api.until(`/v1/evaluations/${id}`, ({ progress }) => progress.scored === 96 + 96 + 48);
  return id;
}

test("it costs what was estimated, and each scorer's share is what its own batch costs", async () => {
  const estimate = await api.ok("/v1/evaluations/estimate", request);
  expect(estimate).toMatchObject({ cost_micros: undisturbed.cost_micros, rows: 96, completions: 3 * 96 });
  const batches = [];
  for (const scorer of ["math", request.compare[0], "math"])
    batches.push(await api.completed({ dataset: request.dataset, scorer }));
  expect(expected.costs).toEqual(batches.map(({ cost_micros }) => cost_micros));
  expect(Math.min(...expected.costs)).toBeGreaterThan(0);
  expect(await api.lines(`/v1/evaluations/${undisturbed.id}/results?scorer=1`)).toEqual(batches[1].lines);
});

test("it pauses at its cap, and then ends as an undisturbed one does", async () => {
  const paused = await api.start({ ...request, max_cost_micros: 100, webhook: "hook" });
  expect(paused).toMatchObject({ status: "paused", error: { code: "max_cost_reached" }, metrics: null });
  expect(paused.cost_micros).toBeLessThanOrEqual(100);
  await fake.until(() => hook.received.length > 0);
  await api.ok(`/v1/evaluations/${paused.id}/resume`, { max_cost_micros: CREDIT });
  expect(await outcomeOf(await api.settled(paused.id))).toEqual(expected);
  await fake.until(() => hook.received.at(-1).json.type === "evaluation.completed");
  expect(hook.received[0].json.type).toBe("evaluation.paused");
  expect(hook.received.at(-1).json.data.headline).toEqual(undisturbed.headline);
});

test("a cancelled one keeps its results and has no figures, until it is retried", async () => {
  const id = await stalled();
  const cancelled = await api.post(`/v1/evaluations/${id}/cancel`);
  expect(cancelled).toMatchObject({
    status: "cancelled",
    metrics: null,
    headline: null,
    comparisons: [{ metrics: null }],
  });
  const lines = await api.lines(`/v1/evaluations/${id}/results?scorer=1`);
  expect(lines.map(({ results }) => results[0].error?.code)).toEqual([...Array(48), ...Array(48).fill("not_scored")]);
  expect((await api.call(`/v1/evaluations/${id}/rows`)).body.error.code).toBe("wrong_status");
  isStalling = false;
  await api.post(`/v1/evaluations/${id}/retry`);
  expect(await outcomeOf(await api.settled(id))).toEqual(expected);
});

test("an Idempotency-Key starts only one", async () => {
  const sending = { headers: { "idempotency-key": "once" } };
  const [first, second] = await Promise.all([1, 2].map(() => api.ok("/v1/evaluations", request, sending)));
  expect(second).toEqual(first);
  expect((await api.ok("/v1/evaluations?limit=1")).evaluations[0].id).toBe(first.id);
  await api.settled(first.id);
});

test("deleting the dataset takes the rows' text, and leaves the figures", async () => {
  const secret = "a-word-of-this-dataset";
  const dataset = await api.dataset([{ prompt: secret, completion: "A", reference: "A" }]);
  const { id, metrics } = await api.evaluated({ dataset, scorer: "text", task: "outputs" });
  const isStored = () => filesWith(secret, platform.data).some((path) => dirname(path).endsWith("blobs"));
  expect(isStored()).toBe(true);
  await api.ok(`/v1/datasets/${dataset}`, undefined, { method: "DELETE" });
  await expect.poll(isStored, { timeout: 60_000 }).toBe(false);
  expect((await api.call(`/v1/evaluations/${id}/rows`)).body.error.message).toMatch(/dataset has been deleted/);
  expect((await api.ok(`/v1/evaluations/${id}`)).metrics).toEqual(metrics);
  await api.ok(`/v1/evaluations/${id}`, undefined, { method: "DELETE" });
  expect((await api.call(`/v1/evaluations/${id}`)).status).toBe(404);
});

test("killed between two shards, it ends with the same figures and the same bill", async () => {
  const before = (await api.balance()).balance_micros;
  const id = await stalled();
  const pids = descendants(platform.pid);
  process.kill(platform.pid, "SIGKILL");
  await platform.ended;
  await expect.poll(() => stillRunning(pids), { timeout: 60_000 }).toEqual([]);
  isStalling = false;
  platform = await startPlatform({ args, data: platform.data });
  api = withEvaluations(platform.url, key);
  expect(await outcomeOf(await api.settled(id))).toEqual(expected);
  expect(await api.balance()).toEqual({ balance_micros: before - undisturbed.cost_micros, held_micros: 0 });
});
