import { resolve } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { GroupPrefixes } from "../../gpu-workers/scoring/group-prefixes.ts";
import { checkpoint } from "../support/checkpoints.ts";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { judging, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const fake = await startFakeEndpoints();
const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const operator = withKey(platform.url, KEY);
const defaults = (await operator.ok("/v1/prices")).prices;
// Each costs a round number of micro-units, but for a check, which costs 0.3.
const PRICES = { input_tokens: 7e6, cached_tokens: 2e6, checks: 3e5, sandbox_ms: 1e6, endpoint_calls: 1e8 };
await Promise.all([
  operator.ok("/v1/prices", PRICES),
  operator.ok("/v1/offers", { model: checkpoint("llama"), name: "acme/chat" }),
  operator.ok("/v1/offers", { model: checkpoint("bert"), name: "acme/pair", input_tokens: 1e6 }),
]);
const customer = await newCustomer(platform, 1e9);
const group = (prompt: string, ...completions: unknown[]) => ({ prompt, completions, reference: "a" });
const tokenCost = ({ input_tokens, cached_tokens }) => 7 * (input_tokens - cached_tokens) + 2 * cached_tokens;

async function charged(scorer: unknown, groups: unknown[], rest = {}) {
  const before = await customer.balance();
  const { usage, ...answer } = await customer.score(scorer, groups, rest);
  expect(await customer.balance()).toEqual({
    balance_micros: before.balance_micros - usage.cost_micros,
    held_micros: 0,
  });
  const quote = await customer.ok("/v1/estimate", { scorer, groups, ...rest });
  expect(usage.cost_micros).toBeLessThanOrEqual(quote.max_cost_micros);
  return { ...usage, quote, answer };
}

test("every default price is above zero, and an account with no credit gets 402", async () => {
  expect(Math.min(...Object.values<number>(defaults))).toBeGreaterThan(0);
  const broke = await newCustomer(platform, 0);
  for (const scorer of ["text", "acme/chat", { type: "recipe", formula: "1" }, { type: "field", path: "x" }]) {
    const { status, body } = await broke.call("/v1/score", { ...checks(1), scorer });
    expect([status, body.error.code]).toEqual([402, "insufficient_credit"]);
  }
  expect((await broke.call("/slime/reward?scorer=text", { prompt: "", response: "a", label: "a" })).status).toBe(402);
  expect((await broke.ok("/v1/estimate", checks(10))).cost_micros).toBe(3);
});

test("a request is rounded up once", async () => {
  const groups = Array.from({ length: 11 }, () => group("", "a"));
  expect(await charged("text", groups)).toMatchObject({ checks: 11, cost_micros: 4 });
  expect(await charged("text", groups.slice(1))).toMatchObject({ checks: 10, cost_micros: 3 });
});

test("cached tokens cost less, and a model can have its own price", async () => {
  const groups = [group("What is the tallest mountain?", "Everest", "It is K2")];
  const first = await charged("acme/chat", groups);
  expect([first.cost_micros, first.cached_tokens > 0]).toEqual([tokenCost(first), true]);
  expect(await charged("acme/chat", groups)).toMatchObject({ cost_micros: 2 * first.input_tokens });
  const pair = await charged("acme/pair", groups);
  expect([pair.cost_micros, pair.quote.cost_micros]).toEqual([pair.input_tokens, pair.input_tokens]);
});

test("counted within groups, a bill is its quote, whatever the cache holds", async () => {
  const groups = [group("Name a colour.", "Red", "Red wine", "Red"), group("Name a colour.", "Blue")];
  const cold = await charged("acme/chat", groups, { count_cached: "within_group" });
  const warm = await charged("acme/chat", groups, { count_cached: "within_group" });
  expect([warm.cost_micros, cold.quote.cost_micros, tokenCost(cold)]).toEqual(Array(3).fill(cold.cost_micros));
  expect((await charged("acme/chat", groups.slice(1), { count_cached: "within_group" })).cached_tokens).toBe(0);
});

test("what a group shares is each input's longest common prefix with an earlier one", () => {
  const inputs = fc.array(fc.array(fc.nat(2), { minLength: 1, maxLength: 6 }), { maxLength: 12 });
  const common = (a: number[], b: number[]) => [...a, -1].findIndex((token, index) => token !== b[index]);
  const property = fc.property(inputs, fc.boolean(), (all, isCausal) => {
    const prefixes = new GroupPrefixes();
    for (const [index, tokens] of all.entries()) {
      const earlier = all.slice(0, index).filter((other) => isCausal || `${other}` === `${tokens}`);
      const input = { passages: [{ tokens: Int32Array.from(tokens) }] } as never;
      expect(prefixes.add(input, isCausal)).toBe(Math.max(0, ...earlier.map((other) => common(tokens, other))));
    }
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});

test("a hold covers the tokens of any text", async () => {
  const texts = fc.sample(fc.string({ unit: "grapheme", minLength: 1, maxLength: 80 }), { seed: 6, numRuns: 24 });
  for (const scorer of ["acme/chat", "acme/pair"]) {
    for (const text of texts.slice(0, 6)) {
      const { quote } = await charged(scorer, [group(text, ...texts.slice(6), [{ role: "assistant", content: text }])]);
      expect((scorer === "acme/chat" ? 7 : 1) * quote.usage.input_tokens).toBeLessThanOrEqual(quote.max_cost_micros);
    }
  }
});

test("a hold covers a template that repeats the completion", async () => {
  await operator.ok("/v1/offers", { model: resolve("test/fixtures/formats/policy"), name: "acme/language" });
  const scorer = {
    type: "model",
    model: "acme/language",
    verifier: { template: "{{completion}}".repeat(4), labels: [5, 6] },
  };
  const bill = await charged(scorer, [group("Q", "§¤".repeat(100))]);
  expect([bill.cost_micros, bill.input_tokens > 1200]).toEqual([tokenCost(bill), true]);
  await operator.ok(`/v1/offers/${encodeURIComponent("acme/language")}`, undefined, { method: "DELETE" });
});

test("a result with no score is free, even when parts of it were scored", async () => {
  expect(await charged("text", [{ ...group("", "a"), reference: null }])).toMatchObject({ checks: 0, cost_micros: 0 });
  const scorer = { type: "recipe", components: { quality: "acme/pair" }, formula: "quality + metadata.bonus" };
  const paid = { text: "Yes", metadata: { bonus: 1 } };
  const mixed = await charged(scorer, [group("Is it?", paid, "No, and this one has no bonus")]);
  expect(mixed.answer.groups[0].results[1]).toEqual({
    score: null,
    error: expect.anything(),
    components: { quality: null },
  });
  const [own] = (await operator.score(scorer, [group("Is it?", "No bonus")])).groups[0].results;
  expect(own).toMatchObject({ score: null, components: { quality: expect.any(Number) } });
  expect(mixed.cost_micros).toBe((await charged("acme/pair", [group("Is it?", "Yes")])).cost_micros);
});

test("components that went into a group's statistics are paid for", async () => {
  const scorer = { type: "recipe", components: { q: "acme/pair" }, formula: "group_mean(q) + metadata.bonus" };
  const groups = [group("Is it?", { text: "Yes", metadata: { bonus: 1 } }, "No bonus")];
  expect((await charged(scorer, groups)).cost_micros).toBe((await charged("acme/pair", groups)).cost_micros);
});

test("a trainer's request that fails is free", async () => {
  const before = await customer.balance();
  const body = { query: ["Q a", "Q a"], prompts: ["Q", "Q"], labels: ["a", null] };
  expect((await customer.call("/openrlhf/get_reward?scorer=text", body)).status).toBe(422);
  expect(await customer.balance()).toEqual(before);
});

test("a gate's stopped completions, and a switch's other cases, are not charged", async () => {
  const gated = { type: "recipe", components: { ok: "text", quality: "acme/pair" }, formula: "ok > 0 ? quality : 0" };
  const alone = await charged("acme/pair", [group("Q", "a")]);
  const expected = { checks: 3, input_tokens: alone.input_tokens, cost_micros: alone.cost_micros + 1 };
  expect(await charged(gated, [group("Q", "a", "b", "c")])).toMatchObject(expected);
  const scorer = { type: "switch", on: "prompt", cases: { Q: gated, R: "acme/chat" } };
  expect(await charged(scorer, [group("Q", "a", "b", "c"), group("unmatched", "a")])).toMatchObject(expected);
});

test("a program is charged the time that it reports, and at most its limit", async () => {
  const scorer = { type: "code", language: "javascript", timeout_ms: 200, total_timeout_ms: 200 };
  const reference = { cases: [{ input: "", output: "1" }] };
  const bill = await charged(scorer, [{ prompt: "", reference, completions: ["console.log(1)", "for (;;) {}"] }]);
  const [quick] = bill.answer.groups[0].results;
  expect(bill).toMatchObject({ checks: 2, sandbox_ms: quick.details.time_ms + 200, cost_micros: bill.sandbox_ms + 1 });
});

test("an endpoint is charged for the calls that gave a verdict", async () => {
  const verdict = ({ responses, task }) => {
    if (responses.includes("mumble")) return "perhaps";
    return responses.length === 2 ? "A" : /yes/i.test(task) ? "yes" : 7;
  };
  const { name, url, received } = fake.serve(judging(verdict));
  await customer.ok("/v1/endpoints", { name, url, retries: 0 });
  const judges = [
    [{ type: "judge", samples: 2 }, 6],
    [{ type: "judge", mode: "pairwise" }, 6],
    [{ type: "rubric", criteria: ["Short", "Kind", "True"] }, 9],
  ] as const;
  for (const [scorer, calls] of judges) {
    received.length = 0;
    const bill = await charged({ ...scorer, endpoint: name }, [group("Q", "x", "y", "z", "mumble")]);
    expect(bill).toMatchObject({ endpoint_calls: calls, cost_micros: 100 * calls });
    expect(bill.quote.max_cost_micros).toBe(100 * received.length);
  }
});

test("the operator's calls are counted, and not charged", async () => {
  const { requests } = (await operator.ok("/v1/usage")).total;
  expect((await operator.ok("/v1/score", checks(40))).usage).toMatchObject({ checks: 40, cost_micros: 0 });
  expect((await operator.ok("/v1/usage")).total).toMatchObject({ requests: requests + 1, checks: 40, cost_micros: 0 });
  expect(await operator.balance()).toEqual({ balance_micros: 0, held_micros: 0 });
});

test("an account sees an offer's name and never its folder, and cannot name what is not on offer", async () => {
  const answers = await Promise.all([
    customer.call("/v1/prices"),
    customer.call("/v1/models"),
    customer.call("/v1/score", { ...checks(1), scorer: "acme/chat" }),
    customer.call("/v1/score", { ...checks(1), scorer: { type: "model", model: "acme/chat", activation: "softmax" } }),
  ]);
  for (const { text } of answers)
    expect([text.includes("acme/chat"), text.includes("fixtures")]).toEqual([true, false]);
  expect((await customer.call("/v1/score", { ...checks(1), scorer: checkpoint("llama") })).status).toBe(403);

  await operator.ok(`/v1/offers/${encodeURIComponent("acme/chat")}`, undefined, { method: "DELETE" });
  expect((await customer.call("/v1/score", { ...checks(1), scorer: "acme/chat" })).status).toBe(403);
  expect((await customer.ok("/v1/prices")).models).toEqual([
    { name: "acme/pair", input_tokens: 1e6, cached_tokens: 1e6 },
  ]);
});

test.for([
  ["/v1/prices", { checks: 0.5 }, "checks"],
  ["/v1/prices", { checks: -1 }, "checks"],
  ["/v1/prices", { check: 1 }, "check"],
  ["/v1/prices", { cached_tokens: 8e6 }, "cached_tokens"],
  ["/v1/offers", { model: checkpoint("llama") }, "name"],
  ["/v1/offers", { model: checkpoint("llama"), name: "math" }, "name"],
] as const)("%s refuses %j", async ([path, body, param]) => {
  expect(await operator.call(path, body)).toMatchObject({ status: 400, body: { error: { param } } });
});
