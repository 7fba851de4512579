import { describe, expect, test } from "vitest";
import { searchSchema, traceSchema } from "../../shared/schemas/searches.ts";
import { model } from "../support/checkpoints.ts";
import { newCustomer } from "../support/customers.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { BY_FIELDS, recorded, withSearches } from "../support/searches.ts";

const platform = await startPlatform();
const operator = withSearches(platform.url, KEY);
const { start, trace, ok, call } = operator;
const boxed = (answer: string, metadata = {}) => ({ text: `So \\boxed{${answer}}.`, metadata });

test.for([
  ["adap", 9, 130],
  [{ type: "adap", early_stop: false }, 18, 220],
])("the worked example of %j is answered in the same request", async ([policy, verified, cost]) => {
  const candidates = recorded(100, [8]);
  const search = await start({ ...BY_FIELDS, candidates, policy, budget: { max_cost: 1000 } });
  expect(searchSchema.strict().parse(search)).toMatchObject({
    status: "found",
    drawn: 40,
    verified,
    cost,
    warnings: [],
  });
  expect(search.best).toEqual({ index: 8, completion: candidates[8], score: -8, passed: true });
  expect(await ok(`/v1/searches/${search.id}`)).toEqual(search);
});

test("the trace has each draw and verdict in order, however it is paged", async () => {
  const { id, cost } = await start({ ...BY_FIELDS, candidates: recorded(25, [2]) });
  const events = await trace(id);
  const draws = (from: number, count: number) => Array.from({ length: count }, (_, at) => `draw ${from + at}`);
  expect(events.map(({ type, index }) => `${type} ${index}`)).toEqual([
    ...[...draws(0, 10), "verdict 0", ...draws(10, 10), "verdict 1", ...draws(20, 5), "verdict 2"],
  ]);
  expect(traceSchema.parse({ events, next: 0 }).events).toEqual(events);
  expect(events.map(({ event }) => event)).toEqual([...events.keys()]);
  expect(events[11]).toMatchObject({ completion: { text: "Candidate 10" }, score: -10, cost: 21 });
  expect(events.at(-1)).toMatchObject({ passed: true, cost });
  expect(await trace(id, "limit=3")).toEqual(events);
});

test.for(["adap", "balanced", "learned", "fixed"])("%s goes on verifying when candidates run out", async (policy) => {
  const found = await start({ ...BY_FIELDS, policy, candidates: recorded(9, [8]) });
  expect(found).toMatchObject({ status: "found", drawn: 9, verified: 9, best: { index: 8 } });
  const none = await start({ ...BY_FIELDS, policy, candidates: recorded(3) });
  expect(none).toMatchObject({ status: "exhausted", verified: 3, best: { index: 0, passed: false } });
});

test("a search that reaches its budget gives its best unverified candidate", async () => {
  const search = await start({ ...BY_FIELDS, candidates: recorded(50, [40]), budget: { max_cost: 45 } });
  expect(search).toMatchObject({ status: "budget_reached", budget_reached: "max_cost", cost: 40 });
  expect(search.best).toMatchObject({ index: 2, passed: null });
  const nothing = await start({ ...BY_FIELDS, candidates: recorded(5), budget: { max_cost: 0 } });
  expect(nothing).toMatchObject({ status: "budget_reached", best: null, cost: 0 });
});

test("a real model ranks, and math verifies", async () => {
  const [prompt, candidates] = ["What is 17 * 3?", ["\\boxed{41}", "It is \\boxed{51.0}", "Perhaps \\boxed{50}"]];
  const ranker = model("llama");
  const scores = await platform.scores(ranker, prompt, candidates);
  const search = await start({ prompt, candidates, ranker, verifier: "math", reference: 51, policy: "fixed" });
  expect(search.best).toMatchObject({ index: 1, passed: true, score: expect.closeTo(scores[1], 4) });
  expect(search.verified).toBe(scores.filter((score) => score >= scores[1]).length);
});

test("a repeat is verified once, in any form, unless the verifier can tell it apart", async () => {
  const candidates = ["41", { text: "41", metadata: { seen: 2 } }, "41", "51"];
  const search = await start({ candidates, verifier: "math", reference: "51" });
  expect(search).toMatchObject({ drawn: 4, verified: 2, best: { index: 3 } });
  const draws = (await trace(search.id)).filter(({ type }) => type === "draw");
  expect(draws.map(({ repeat_of }) => repeat_of)).toEqual([undefined, 0, 0, undefined]);
  const alike = [0, 1].map((ok) => ({ text: "Done.", metadata: { ok } }));
  expect((await start({ candidates: alike, verifier: BY_FIELDS.verifier })).best).toMatchObject({
    index: 1,
    passed: true,
  });
});

describe("an error is no verdict", () => {
  const unreadable = { text: "No field.", metadata: { rank: 5 } };

  test("its candidate stays unverified", async () => {
    const search = await start({ ...BY_FIELDS, candidates: [...recorded(2), unreadable] });
    expect(search).toMatchObject({ status: "exhausted", verifier_errors: 1, best: { index: 2, passed: null } });
    expect(search.warnings).toEqual([expect.stringContaining("gave an error")]);
    expect((await trace(search.id))[3]).toMatchObject({ index: 2, passed: null, error: { code: expect.any(String) } });
  });

  test("a search with nothing but errors has failed", async () => {
    const search = await start({ ...BY_FIELDS, candidates: [unreadable] });
    expect(search).toMatchObject({ status: "failed", error: { message: expect.stringContaining("gave no verdict") } });
  });

  test("a missing reference ends the search at once", async () => {
    const search = await start({ candidates: ["1", "2", "3"], verifier: "math" });
    expect(search).toMatchObject({ status: "failed", verified: 1, error: { code: "invalid_reference" } });
  });

  test("a candidate with no score ranks last, and none with a score is no choice", async () => {
    const candidates = [{ text: "Unranked.", metadata: { ok: 1 } }, ...recorded(2)];
    const search = await start({ ...BY_FIELDS, candidates });
    expect(search).toMatchObject({ verified: 3, best: { index: 0, score: null, passed: true } });
    expect((await start({ ranker: BY_FIELDS.ranker, candidates: ["a"] })).status).toBe("failed");
  });
});

test("a threshold makes verdicts of scores", async () => {
  const verifier = { type: "recipe", components: { rank: BY_FIELDS.ranker }, formula: "0 - rank" };
  const request = { prompt: "Solve it.", candidates: recorded(5), verifier };
  expect((await call("/v1/searches", request)).body.error.param).toBe("pass_threshold");
  expect((await start({ ...request, pass_threshold: 3 })).best).toMatchObject({ index: 3, passed: true });
  await ok("/v1/scorers", { name: "graded", scorer: verifier });
  expect((await start({ ...request, verifier: "graded" })).error.message).toContain("Set pass_threshold");
});

test("among several that pass, the choice is by reward or by surprisal", async () => {
  const candidates = recorded(6, [1, 2, 4]).map(({ text, metadata }, index) => ({
    text,
    metadata: { ...metadata, logprob: [-90, -5, -30, -90, -10, -90][index] },
  }));
  const request = { ...BY_FIELDS, candidates, passes: 3 };
  expect(await start(request)).toMatchObject({ verified: 5, best: { index: 1 } });
  expect((await start({ ...request, choose: "surprisal" })).best.index).toBe(2);
});

describe("with no verifier", () => {
  test("best of N is the ranker's best, unverified", async () => {
    const search = await start({ ranker: BY_FIELDS.ranker, candidates: recorded(7).reverse() });
    expect(search).toMatchObject({ status: "found", drawn: 7, verified: 0, best: { index: 6, passed: null } });
  });

  test("a majority counts equivalent answers together, and stops once it is safe", async () => {
    const halves = ["0.5", "\\frac{1}{2}", "1/2", "\\frac{2}{4}"];
    const candidates = ["3", ...Array(10).fill(halves).flat()].map((answer) => boxed(answer));
    const search = await start({ candidates, policy: "majority" });
    expect(search).toMatchObject({ status: "found", best: { index: 1, votes: search.drawn - 1 } });
    expect(search.drawn).toBeLessThan(12);
    expect((await trace(search.id)).slice(0, 4).map(({ answer }) => answer)).toEqual([0, 1, 1, 1]);
  });

  test("candidates with no answer are counted in a warning", async () => {
    const search = await start({ candidates: ["No idea.", "Nor have I.", boxed("3")], policy: "majority" });
    expect(search).toMatchObject({ best: { index: 2 }, warnings: [expect.stringContaining("have no vote: 2.")] });
  });

  test("rewards can outweigh a majority", async () => {
    const candidates = [0.1, 0.9, 0.1, 0.8, 0.1].map((rank, index) => boxed(index % 2 ? "7" : "8", { rank }));
    const request = { candidates, ranker: BY_FIELDS.ranker };
    expect((await start({ ...request, policy: { type: "weighted", confidence: 1 } })).best.index).toBe(1);
    expect((await start({ ...request, policy: { type: "majority", confidence: 1 } })).best.index).toBe(0);
  });

  test("queries are equivalent when their results are", async () => {
    const candidates = ["SELECT min(x) FROM t", "SELECT max(x) FROM t", "SELECT x FROM t ORDER BY x DESC LIMIT 1"];
    const request = { candidates, policy: { type: "majority", answers: "sql" } };
    const reference = { schema: "CREATE TABLE t (x); INSERT INTO t VALUES (1), (5);" };
    expect((await start({ ...request, reference })).best).toMatchObject({ index: 1, votes: 2 });
    expect((await start(request)).error.code).toBe("invalid_reference");
  });
});

test("learned fits the account's own verdicts, and falls back until it can", async () => {
  const [own, other] = await Promise.all(
    [1, 2].map(async () => withSearches(platform.url, (await newCustomer(platform)).key)),
  );
  const candidates = (shift: number) =>
    Array.from({ length: 8 }, (_, index) => {
      const rank = ((index * 3 + shift) % 8) - 4;
      return { text: `${index}`, metadata: { rank, ok: +(rank + (shift % 3) > 2) } };
    });
  const request = { ...BY_FIELDS, candidates: candidates(0), policy: "learned" };
  const before = await own.start(request);
  expect(before).toMatchObject({ policy: { type: "balanced" }, warnings: [expect.stringContaining("no curve")] });

  const prompts = Array.from({ length: 30 }, (_, shift) => ({ prompt: `${shift}`, candidates: candidates(shift) }));
  await own.search({ ...BY_FIELDS, prompts, policy: { type: "fixed", early_stop: false }, parallel: 8 });
  const { policy, warnings } = await own.start(request);
  // The sample standard deviation of -4 to 3.
  expect([policy.type, policy.curve.spread, warnings]).toEqual(["learned", expect.closeTo(Math.sqrt(6), 6), []]);
  expect(-policy.curve.intercept / policy.curve.slope).toBeCloseTo(1.5, 0);
  expect((await other.start(request)).policy.type).toBe("balanced");
  expect((await own.start({ ...request, pass_threshold: 0 })).policy.type).toBe("balanced");
});

test.for([
  [{ prompt: null }, "prompt"],
  [{ prompts: [{ prompt: "" }] }, "prompt"],
  [{ generator: "any" }, "candidates"],
  [{ candidates: null, generator: "absent", budget: { max_draws: 1 } }, "generator"],
  [{ candidates: null }, "budget"],
  [{ candidates: null, budget: { max_cost_micros: 1000 } }, "budget"],
  [{ candidates: [] }, "candidates"],
  [{ verifier: null, policy: "adap" }, "verifier"],
  [{ policy: "majority" }, "verifier"],
  [{ verifier: null, ranker: null }, "ranker"],
  [{ policy: "greedy" }, "policy"],
  [{ policy: { type: "fixed", n: 3 } }, "policy.n"],
  [{ verifier: { type: "math", tolerence: 1 } }, "verifier.tolerence"],
  [{ verifier: "absent" }, "verifier"],
  [{ verifier: model("llama") }, "pass_threshold"],
  [{ verifier: { type: "math", vote: true } }, "verifier"],
  [{ ranker: { type: "math", vote: true } }, "ranker"],
  [{ ranker: model("llama", { label: "absent" }) }, "ranker.label"],
  [{ choose: "surprisal" }, "candidates[0]"],
  [{ costs: { draw: 0, verify: 1 } }, "costs.draw"],
  [{ budget: { max_costs: 1 } }, "budget.max_costs"],
  [{ prompt_budget: { max_cost: 1 } }, "prompt_budget"],
])("%j is refused", async ([changes, param]) => {
  const request = { ...BY_FIELDS, prompt: "Solve it.", candidates: recorded(2), ...changes };
  const { status, body } = await call("/v1/searches", request);
  expect([status, body.error.param]).toEqual([400, param]);
});

test("searches are listed, and deleted", async () => {
  const prompt = [{ role: "user", content: [{ type: "text", text: "Solve this one." }] }];
  const { id } = await start({ ...BY_FIELDS, prompt, candidates: recorded(2) });
  expect((await ok("/v1/searches?limit=1")).searches).toMatchObject([{ id, title: "Solve this one." }]);
  expect(await operator.outcomes(id)).toMatchObject([{ prompt, status: "exhausted", cost: 22 }]);
  await ok(`/v1/searches/${id}`, undefined, { method: "DELETE" });
  expect((await call(`/v1/searches/${id}/trace`)).status).toBe(404);
  expect((await ok("/v1/searches?limit=1")).searches[0].id).not.toBe(id);
});
