import { afterAll, expect, test, vi } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { checks, newCustomer } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { gatedVerifier } from "../support/gate.ts";
import { startEdge, startWorker } from "../support/workers.ts";

const PATIENCE = { timeout: 60_000 };
const fake = await startFakeEndpoints();
const hub = await startFakeHub();
afterAll(() => hub.close());
const MODEL = "org/llama";
hub.publish(MODEL, checkpoint("llama"));
// Each worker has a cache of its own, which is empty when it starts.
const env = { HF_ENDPOINT: hub.url };
const workers = await Promise.all([startWorker({ env }), startWorker({ env })]);
const edge = await startEdge(workers.map(({ url }) => url));
const ofEach = (series: string) => Promise.all(workers.map((worker) => worker.metric(series)));
const restart = async (index: number) => (workers[index] = await startWorker({ env, at: workers[index].url }));

test("a request's groups are shared out, and each prompt comes back to the worker that has it", async () => {
  const scorer = checkpoint("llama");
  const groups = Array.from({ length: 24 }, (_, index) => ({ prompt: `${index} is how much?`, completions: ["So."] }));
  const together = await edge.score(scorer, groups);
  for (const tokens of await ofEach("rewardline_input_tokens_total")) expect(tokens).toBeGreaterThan(0);
  for (const [index, group] of groups.entries()) {
    const { usage, groups: alone } = await edge.score(scorer, [group]);
    expect(alone[0].results).toEqual(together.groups[index].results);
    expect(usage.cached_tokens).toBeGreaterThanOrEqual(usage.input_tokens - 1);
  }
});

test("a caller that hangs up stops its work on the worker that has it", async () => {
  const customer = await newCustomer(edge);
  const gate = await gatedVerifier(fake, customer);
  const leaving = new AbortController();
  const scoring = customer.call("/v1/score", gate.request("a"), { signal: leaving.signal });
  await gate.reached(1);
  leaving.abort();
  await expect(scoring).rejects.toThrow();
  await fake.until(() => gate.endpoint.open === 0);
  expect(await customer.balance()).toEqual({ balance_micros: 1_000_000, held_micros: 0 });
});

test("a call that may have reached an endpoint is not repeated, and is free", async () => {
  const customer = await newCustomer(edge);
  const gate = await gatedVerifier(fake, customer);
  const scoring = customer.call("/v1/score", gate.request("a"));
  await gate.reached(1);
  const busy = (await ofEach("rewardline_open_calls")).indexOf(1);
  workers[busy].signal("SIGKILL");
  expect([(await scoring).status, (await workers[busy].ended).status]).toEqual([503, 1]);
  expect(gate.endpoint.received).toHaveLength(1);

  gate.open();
  await customer.ok("/v1/score", gate.request("b"));
  expect(await customer.balance()).toEqual({ balance_micros: 999_990, held_micros: 0 });
  await restart(busy);
});

test("with no worker up a call waits, and a new one fetches the model that a customer names", async () => {
  expect((await edge.call("/v1/offers", { model: MODEL })).status).toBe(200);
  const expected = await edge.results(MODEL, "Hello", ["Hi"]);
  const customer = await newCustomer(edge);
  await Promise.all(workers.map((worker) => worker.stop()));

  const waiting = [
    customer.score(MODEL, [{ prompt: "Hello", completions: ["Hi"] }]),
    customer.ok("/v1/score", checks(2)),
  ];
  await vi.waitFor(async () => expect((await customer.balance()).held_micros).toBeGreaterThan(0), PATIENCE);
  expect((await edge.call("/health")).status).toBe(200);
  await restart(1);
  const [scored, checked] = await Promise.all(waiting);
  expect(scored.groups[0].results).toEqual(expected);
  const balance_micros = 1_000_000 - scored.usage.cost_micros - checked.usage.cost_micros;
  expect(await customer.balance()).toEqual({ balance_micros, held_micros: 0 });
});

test("workers that give one model different fingerprints are not mixed in an answer", async () => {
  workers[0] = await startWorker({ env: { REWARDLINE_REHEARSE_CUDA: "1" }, at: workers[0].url });
  const groups = Array.from({ length: 24 }, (_, index) => ({ prompt: `${index}`, completions: ["So."] }));
  await vi.waitFor(async () => {
    const { body } = await edge.call("/v1/score", { scorer: checkpoint("llama"), groups });
    expect(body.error).toMatchObject({ code: "fingerprint_mismatch", message: expect.stringContaining("one device") });
  }, PATIENCE);
});

test("nor do they take turns at requests of one group, whose caller may never look at a fingerprint", async () => {
  const customer = await newCustomer(edge);
  await edge.call("/v1/offers", { model: checkpoint("llama"), name: "acme/chat" });
  const [devices, codes] = [new Set(), new Set()];
  for (let prompt = 0; prompt < 64 && codes.size === 0; prompt++) {
    const groups = [{ prompt: `${prompt}`, completions: ["So."] }];
    const { body } = await customer.call("/v1/score", { scorer: "acme/chat", groups });
    if (body.error) codes.add(body.error.code);
    else devices.add(body.scorer.device);
  }
  expect([devices.size, [...codes]]).toEqual([1, ["fingerprint_mismatch"]]);

  await workers[0].stop();
  await restart(0);
  const groups = Array.from({ length: 24 }, (_, index) => ({ prompt: `${index}`, completions: ["So."] }));
  await vi.waitFor(() => customer.score("acme/chat", groups), PATIENCE);
});
