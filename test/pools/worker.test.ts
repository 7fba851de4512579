import { expect, test, vi } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { isolated, runCommand } from "../support/command.ts";
import { checks, newCustomer } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { gatedVerifier } from "../support/gate.ts";
import { sums, withJobs } from "../support/jobs.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { descendants, stillRunning } from "../support/processes.ts";
import { startEdge, startWorker, TOKEN } from "../support/workers.ts";

const PATIENCE = { timeout: 60_000 };
const fake = await startFakeEndpoints();
const [models, verifiers] = await Promise.all([
  startWorker({ args: ["--role", "models"] }),
  startWorker({ env: { REWARDLINE_WORKER_ROLE: "verifiers" } }),
]);
const [llama, misplaced] = [checkpoint("llama"), checkpoint("bert")];
const edge = await startEdge(
  [`models=${models.url}`, `verifiers=${verifiers.url}`, `${misplaced}=${verifiers.url}`],
  ["--worker-wait-seconds", "2"],
);

test("a worker does not start without a token, on a port in use, or on a device that is missing", async () => {
  const env = isolated({ REWARDLINE_WORKER_TOKEN: TOKEN, CUDA_VISIBLE_DEVICES: "" });
  const ends = await Promise.all([
    runCommand(["worker", "--port", "0"], isolated({ REWARDLINE_WORKER_TOKEN: "short" })),
    runCommand(["worker", "--port", new URL(models.url).port], env),
    runCommand(["worker", "--port", "0", "--device", "cuda"], env),
  ]);
  expect(ends.map(({ status, stderr }) => [status, stderr])).toEqual(
    ["Set REWARDLINE_WORKER_TOKEN", "another --port", "--device cpu"].map((cure) => [1, expect.stringContaining(cure)]),
  );
});

test("only the probes answer without the token", async () => {
  const statuses = (token) =>
    Promise.all(
      ["/health", "/ready", "/status", "/metrics"].map(async (path) => (await models.get(path, token)).status),
    );
  expect(await statuses(TOKEN)).toEqual([200, 200, 200, 200]);
  for (const token of ["", `${TOKEN}s`]) expect(await statuses(token)).toEqual([200, 200, 401, 401]);
  for (const path of ["/calls", "/streams", "/cancel"]) {
    expect((await fetch(models.url + path, { method: "POST", body: "{}" })).status).toBe(401);
  }
});

test("calls go to their role's pool, and are counted and logged without their text", async () => {
  expect(descendants(edge.pid, "worker.js")).toEqual([]);
  const prompt = "A confidential question, long enough to be worth keeping.";
  const { id, usage } = await edge.score(llama, [{ prompt, completions: ["confidential", "Also confidential"] }]);
  await edge.score("math", [{ prompt, completions: ["confidential"] }]);
  expect((await edge.refusal("/confidential/nowhere")).code).toBe("model_not_found");

  expect(usage.cached_tokens).toBeGreaterThan(0);
  expect(await models.metric("rewardline_input_tokens_total")).toBe(usage.input_tokens);
  expect(await models.metric("rewardline_cached_tokens_total")).toBe(usage.cached_tokens);
  // Its two completions, and the trial of the model's first use.
  expect(await models.metric("rewardline_queue_seconds_count")).toBe(3);
  expect(await models.metric('rewardline_call_errors_total{type="resolve",code="model_not_found"}')).toBe(1);
  expect(await verifiers.metric('rewardline_result_errors_total{code="invalid_reference",fault="reference"}')).toBe(1);
  expect(await verifiers.metric("rewardline_input_tokens_total")).toBe(0);
  expect((await edge.call("/v1/models")).body.models).toMatchObject([{ name: llama, loaded: true }]);

  expect(models.logged()).toContainEqual(
    expect.objectContaining({ event: "call", request_id: id, type: "score", account: "operator", completions: 2 }),
  );
  expect(models.output.stderr + verifiers.output.stderr).not.toMatch(new RegExp(`confidential|${TOKEN}`));
});

test("a worker in the wrong pool says so", async () => {
  expect(await edge.refusal(misplaced)).toMatchObject({ status: 503, message: expect.stringContaining("--role") });
});

test("a download through a worker for models says so", async () => {
  const first = await startPlatform();
  const dataset = await withJobs(first.url, KEY).dataset(sums(3));
  await first.stop();
  const env = isolated({ REWARDLINE_WORKER_TOKEN: TOKEN });
  const other = await startPlatform({ data: first.data, env, args: ["--worker", `verifiers=${models.url}`] });
  expect(await other.call(`/v1/datasets/${dataset}/rows`)).toMatchObject({
    status: 503,
    body: { error: { message: expect.stringContaining("--role") } },
  });
  await other.stop();
});

test("a wrong token is named at once, and a role with no pool stays with the local worker", async () => {
  const other = await startEdge([`models=${models.url}`], [], "another-token-for-tests");
  expect(await other.refusal(llama)).toMatchObject({ status: 503, message: expect.stringContaining("token") });
  expect((await other.call("/v1/score", checks(1))).status).toBe(200);
  await other.stop();
});

test("after SIGTERM it is not ready, finishes what it has, and exits with 0", async () => {
  const customer = await newCustomer(edge);
  const gate = await gatedVerifier(fake, customer);
  const scoring = customer.ok("/v1/score", gate.request("a"));
  await gate.reached(1);
  const family = descendants(verifiers.pid);
  const ended = verifiers.stop();
  await vi.waitFor(async () => expect((await verifiers.get("/ready")).status).toBe(503), PATIENCE);
  const refused = await customer.call("/v1/score", checks(1));
  expect([refused.status, refused.body.error.message]).toEqual([503, expect.stringContaining("within 2 s")]);

  gate.open();
  expect((await scoring).usage.cost_micros).toBe(10);
  expect((await ended).status).toBe(0);
  expect(verifiers.logged().at(-1)).toMatchObject({ event: "stopped", unfinished: 0 });
  expect(await customer.balance()).toEqual({ balance_micros: 999_990, held_micros: 0 });
  await vi.waitFor(() => expect(stillRunning(family)).toEqual([]), PATIENCE);
});
