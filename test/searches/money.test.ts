import fc from "fast-check";
import { expect, test } from "vitest";
import { newCustomer } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { BY_FIELDS, recorded, withSearches } from "../support/searches.ts";

const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const fakes = await startFakeEndpoints();
const customer = async (credit?: number) => withSearches(platform.url, (await newCustomer(platform, credit)).key);
const total = (charges) => charges.reduce((sum, { amount_micros }) => sum - amount_micros, 0);

test("a search is charged for each check that it made, once for an Idempotency-Key", async () => {
  const api = await customer(1000);
  const request = { ...BY_FIELDS, prompt: "", candidates: recorded(100, [2]) };
  const send = () => api.ok("/v1/searches", request, { headers: { "idempotency-key": "once" } });
  const [first, second] = await Promise.all([send(), send()]);
  expect([second, await send()]).toEqual([first, first]);
  // 30 draws and 3 verifications, at 2 micro-units a check.
  expect([first.cost_micros, total(await api.chargesOf(first.id))]).toEqual([66, 66]);
  expect(await api.balance()).toEqual({ balance_micros: 934, held_micros: 0 });
  expect((await api.ok("/v1/searches")).searches).toHaveLength(1);
});

test("with no credit it is refused, and when credit runs out it keeps its best", async () => {
  const request = { ...BY_FIELDS, prompt: "", candidates: recorded(100) };
  expect((await (await customer(0)).call("/v1/searches", request)).status).toBe(402);
  const api = await customer(50);
  const failed = await api.start(request);
  expect(failed).toMatchObject({ status: "failed", error: { code: "insufficient_credit" }, cost_micros: 44 });
  expect(failed.best).toMatchObject({ index: 2, passed: null });
});

test("max_cost_micros bounds the charge", async () => {
  const api = await customer();
  const ended = await api.start({ ...BY_FIELDS, candidates: recorded(100), budget: { max_cost_micros: 65 } });
  expect(ended).toMatchObject({ status: "budget_reached", budget_reached: "max_cost_micros", cost_micros: 64 });
});

test("costs that are left out come from prices, and then from what was measured", async () => {
  const api = await customer();
  const components = { first: BY_FIELDS.verifier, second: { type: "text" } };
  const verifier = { type: "recipe", components, formula: "first > 0 ? second : 0", passed: "first > 0" };
  const request = { ranker: BY_FIELDS.ranker, verifier, reference: "a", candidates: recorded(10) };
  // A quote counts both components, but the second is never needed.
  expect(await api.start(request)).toMatchObject({ costs: { draw: 2, verify: 4 }, costs_estimated: true, cost: 60 });
  expect(await api.start(request)).toMatchObject({ costs: { draw: 2, verify: 2 }, cost: 40, cost_micros: 40 });
});

test("no budget is exceeded, by the count of the calls that the endpoints got", async () => {
  const api = withSearches(platform.url, KEY);
  const generator = await fakes.add(platform, ({ json }) => `${(json.seed * 7) % 23}`);
  const verifier = await fakes.add(platform, ({ json }) =>
    json.completion === "7" ? { error: "Crashed." } : { score: 0, passed: json.completion === json.reference },
  );
  const most = (max: number) => fc.option(fc.nat(max), { freq: 3 });
  const searches = fc.record({
    policy: fc.constantFrom("adap", { type: "adap", early_stop: false }, "balanced", "learned", "fixed"),
    costs: fc.record({ draw: fc.constantFrom(0.1, 1, 3), verify: fc.constantFrom(0.3, 1, 7) }),
    budget: fc.record({ max_cost: most(40), max_draws: fc.nat(24), max_verifications: most(8) }),
    parallel: fc.integer({ min: 1, max: 6 }),
    prompts: fc.array(fc.record({ prompt: fc.constant(""), reference: fc.nat(30).map(String) }), {
      minLength: 1,
      maxLength: 3,
    }),
  });
  const holds = fc.asyncProperty(searches, async (request) => {
    for (const { received } of [generator, verifier]) received.length = 0;
    const named = {
      generator: { endpoint: generator.name, seed: 0 },
      verifier: { type: "remote", endpoint: verifier.name },
    };
    const { drawn, verified, cost, error } = await api.search({ ...request, ...named });
    const { budget, costs } = request;
    expect([drawn, verified, error]).toEqual([generator.received.length, verifier.received.length, null]);
    expect(cost).toBe(drawn * costs.draw + verified * costs.verify);
    expect(cost).toBeLessThanOrEqual(budget.max_cost ?? Infinity);
    expect(drawn).toBeLessThanOrEqual(budget.max_draws);
    expect(verified).toBeLessThanOrEqual(budget.max_verifications ?? Infinity);
  });
  await fc.assert(holds, { seed: 8, numRuns: 30 });
});
