import { expect, test } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { newCustomer, withKey } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { descendants, killAll } from "../support/processes.ts";
import { withSearches } from "../support/searches.ts";

const args = ["--allow-private-endpoints"];
const fakes = await startFakeEndpoints();

test("killed three times, searches give the answers and the charges of undisturbed ones", {
  timeout: 600_000,
}, async () => {
  let platform = await startPlatform({ args });
  await withKey(platform.url, KEY).ok("/v1/offers", {
    model: checkpoint("llama"),
    name: "acme/chat",
    input_tokens: 123_457,
  });
  const { key } = await newCustomer(platform);
  let api = withSearches(platform.url, key);

  // Past `allowed`, calls hang, so that a kill finds them in flight.
  let [answered, allowed] = [0, Infinity];
  const gated = (reply) => (received) => (answered < allowed && ++answered ? reply(received) : undefined);
  const generator = fakes.serve(gated(({ json, asked }) => `Try ${(json.seed * 5 + asked.length) % 31}`));
  const verifier = fakes.serve(gated(({ json }) => ({ score: 0, passed: json.completion === json.reference })));
  for (const { name, url } of [generator, verifier]) await api.ok("/v1/endpoints", { name, url, max_concurrency: 4 });
  const common = {
    ...{ ranker: "acme/chat", verifier: { type: "remote", endpoint: verifier.name } },
    ...{ generator: { endpoint: generator.name, seed: 0 }, costs: { draw: 1, verify: 3 } },
  };
  const prompts = Array.from({ length: 10 }, (_, index) => ({
    prompt: "?".repeat(index + 1),
    reference: `Try ${index * 3}`,
  }));
  const requests = [
    { ...common, prompt: "Go.", reference: "Try 30", policy: "adap", budget: { max_cost: 300 } },
    { ...common, prompts, budget: { max_cost: 250 } },
  ];
  async function endOf({ id }) {
    const { id: _, created_at, ended_at, ...search } = await api.settled(id);
    const trace = (await api.trace(id)).map(({ seconds, score, ...event }) => ({ ...event, score: score?.toFixed(3) }));
    const charges = (await api.chargesOf(id)).map(({ amount_micros, reference }) => [
      amount_micros,
      reference.slice(id.length),
    ]);
    return { search: { ...search, best: search.best?.index }, trace, charges };
  }
  const undisturbed = await Promise.all(requests.map(async (request) => endOf(await api.start(request))));
  const calls = answered;
  expect(undisturbed[0].search).toMatchObject({ status: "found", best: 24 });

  [answered, allowed] = [0, 0];
  const started = await Promise.all(requests.map(api.start));
  const asking = await api.start({ ...requests[0], generator: null, policy: "balanced" });
  await api.ok(`/v1/searches/${asking.id}/candidates`, { candidates: ["Try 30"] });
  // The first kill comes at the start, and the others after a third and two thirds of the calls.
  for (const share of [1 / 3, 2 / 3, Infinity]) {
    const isWorkerOnly = share === 2 / 3;
    killAll(isWorkerOnly ? descendants(platform.pid, "worker.js") : [platform.pid, ...descendants(platform.pid)]);
    allowed = Math.floor(share * calls);
    if (!isWorkerOnly) platform = await platform.ended.then(() => startPlatform({ data: platform.data, args }));
    api = withSearches(platform.url, key);
    if (allowed < Infinity) await api.until("/v1/balance", () => answered >= allowed);
  }
  expect(await Promise.all(started.map(endOf))).toEqual(undisturbed);
  // Each kill can lose the step that each search had in flight.
  expect(answered).toBeLessThanOrEqual(calls + 2 * (4 + 8));
  expect((await api.balance()).held_micros).toBe(0);
  const resumed = await api.ok(`/v1/searches/${asking.id}/candidates`, { candidates: [], last: true });
  expect(resumed).toMatchObject({ status: "found", drawn: 1, best: { completion: "Try 30" } });
});
