import { describe, expect, test } from "vitest";
import { chatReply, failing, inTurn, stalling, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { BY_FIELDS, recorded, withSearches } from "../support/searches.ts";

const [platform, fakes] = await Promise.all([
  startPlatform({ args: ["--allow-private-endpoints"] }),
  startFakeEndpoints(),
]);
const { start, search, trace, settled, ok, call, post } = withSearches(platform.url, KEY);
const MATH = { verifier: "math", reference: "7", costs: { draw: 1, verify: 2 }, budget: { max_cost: 100 } };
const countingUp = ({ json }) => `\\boxed{${json.seed}}`;

describe("a generator", () => {
  test("is called once for each draw, and is never sent the reference", async () => {
    const { name, received } = await fakes.add(platform, countingUp, { model: "policy" });
    const generator = { endpoint: name, seed: 2, temperature: 0.7, max_tokens: 50 };
    const found = await search({ ...MATH, generator });
    expect(found).toMatchObject({ status: "found", drawn: 12, verified: 6, source: "generator" });
    expect(found.best).toEqual({ index: 5, completion: "\\boxed{7}", score: null, passed: true });
    expect(received.map(({ json }) => json.seed).sort((a, b) => a - b)).toEqual([
      2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
    ]);
    expect(received.find(({ json }) => json.seed === 2)?.json).toEqual({
      ...{ model: "policy", temperature: 0.7, max_tokens: 50, seed: 2 },
      messages: [{ role: "user", content: "Solve it." }],
    });
  });

  test("that fails now and then is asked again, and one that is down fails the search", async () => {
    const flaky = await fakes.add(
      platform,
      inTurn(failing(500), () => "\\boxed{7}"),
    );
    expect(await search({ ...MATH, generator: flaky.name })).toMatchObject({ status: "found", drawn: 2 });
    const down = await fakes.add(platform, failing(401, "Bad key."));
    const { status, error, drawn } = await search({ ...MATH, generator: down.name });
    expect([status, drawn, error.message]).toEqual(["failed", 0, expect.stringMatching(/no candidate.*Bad key/)]);
  });

  test("gives the log-probabilities for a choice by surprisal", async () => {
    const { name } = await fakes.add(platform, ({ json: { seed, logprobs } }) => {
      const content = [-1, [-2, -9, -4][seed % 3]].map((logprob) => ({ token: "t", logprob }));
      return chatReply(`Way ${seed}: \\boxed{7}`, { logprobs: logprobs ? { content } : null });
    });
    const request = { ...MATH, policy: { type: "fixed", draws: 3 }, passes: 3, choose: "surprisal" };
    const found = await search({ ...request, generator: { endpoint: name, seed: 0 } });
    expect(found.best.index).toBe(1);
    expect((await trace(found.id)).slice(0, 3).map(({ logprob }) => logprob)).toEqual([-3, -10, -5]);
    const silent = await fakes.add(platform, () => "\\boxed{7}");
    expect((await search({ ...request, generator: silent.name })).error.message).toContain("has no logprobs");
  });

  test("can answer with tool calls", async () => {
    const tool_calls = [{ id: "1", type: "function", function: { name: "weather", arguments: '{"city":"Paris"}' } }];
    const { name, received } = await fakes.add(platform, () =>
      chatReply("", { message: { content: null, tool_calls } }),
    );
    const tools = [{ type: "function", function: { name: "weather" } }];
    const reference = [{ name: "weather", arguments: { city: "Paris" } }];
    const found = await search({ ...MATH, verifier: "tool_calls", reference, tools, generator: name });
    expect([found.best.passed, found.best.completion[0].tool_calls, received[0].json.tools]).toEqual([
      true,
      tool_calls,
      tools,
    ]);
  });

  test("cannot echo a secret, and a placeholder for one changes no text", async () => {
    for (const [secret, shown] of [
      ["a-secret-of-some-length", "Bearer [secret]"],
      ["EMPTY", "Bearer EMPTY"],
    ]) {
      const { name } = await fakes.add(platform, ({ headers }) => headers.authorization, { secret });
      expect((await search({ ...MATH, generator: name, budget: { max_draws: 1 } })).best.completion).toBe(shown);
    }
  });

  test("is hung up on when the search is cancelled, or out of time", async () => {
    const endpoint = await fakes.add(
      platform,
      inTurn(
        () => "1",
        () => "2",
        stalling,
      ),
    );
    const { id, status } = await start({ ...MATH, generator: endpoint.name });
    await fakes.until(() => endpoint.received.length === 4);
    expect([status, (await call(`/v1/searches/${id}`, undefined, { method: "DELETE" })).status]).toEqual([
      "running",
      409,
    ]);
    const cancelled = await post(`/v1/searches/${id}/cancel`);
    expect(cancelled).toMatchObject({ status: "cancelled", drawn: 2, verified: 1, best: { index: 1, passed: null } });
    await fakes.until(() => endpoint.open === 0);
    expect(await post(`/v1/searches/${id}/cancel`)).toEqual(cancelled);

    const late = await search({ ...MATH, generator: endpoint.name, budget: { max_seconds: 1 } });
    expect(late).toMatchObject({ status: "budget_reached", budget_reached: "max_seconds", drawn: 0 });
    await fakes.until(() => endpoint.open === 0);
  });
});

describe("a remote verifier", () => {
  const remote = ({ name }) => ({ type: "remote", endpoint: name });

  test("alone sees the reference", async () => {
    const [ranker, verifier] = await Promise.all(
      [1, 2].map(() => fakes.add(platform, () => ({ score: 1, passed: true }))),
    );
    const request = { candidates: ["a"], reference: "hidden", ranker: remote(ranker), verifier: remote(verifier) };
    await start(request);
    await start({ ...request, ranker_reference: "hint" });
    expect(ranker.received.map(({ json }) => json.reference)).toEqual([null, "hint"]);
    expect(verifier.received.map(({ json }) => json.reference)).toEqual(["hidden", "hidden"]);
  });

  test("is sent several candidates at once", async () => {
    const endpoint = await fakes.add(platform, async ({ json }) => {
      await fakes.until(() => endpoint.received.length === 4);
      return { score: 0, passed: json.completion === "Candidate 2" };
    });
    const found = await start({ ...BY_FIELDS, verifier: remote(endpoint), candidates: recorded(50), parallel: 4 });
    expect([found.best.index, found.verified, endpoint.mostOpen]).toEqual([2, 4, 4]);
  });

  test("gets another try after a fault, and is given up when it is down", async () => {
    const flaky = await fakes.add(
      platform,
      inTurn(failing(503), () => ({ score: 1, passed: true })),
    );
    const found = await start({ ...BY_FIELDS, verifier: remote(flaky), candidates: recorded(5) });
    expect(found).toMatchObject({ verified: 2, verifier_errors: 1, best: { index: 0, passed: true } });
    const down = await fakes.add(platform, failing(503));
    const failed = await start({ ...BY_FIELDS, verifier: remote(down), candidates: recorded(100) });
    expect(failed).toMatchObject({ status: "failed", verified: 16, best: { index: 0, passed: null } });
  });
});

describe("the caller", () => {
  const ASKING = { ...BY_FIELDS, costs: { draw: 1, verify: 3 }, budget: { max_cost: 100 } };

  test("is asked for candidates, and the search is the one that it would be had they been given", async () => {
    const candidates = recorded(30, [3]);
    let asking = await start(ASKING);
    expect(asking).toMatchObject({ status: "needs_candidates", needs: { candidates: 3 }, source: "caller" });
    while (asking.status === "needs_candidates") {
      const some = candidates.slice(asking.drawn, asking.drawn + Math.min(asking.needs.candidates, 2));
      asking = await ok(`/v1/searches/${asking.id}/candidates`, { candidates: some });
    }
    const given = await start({ ...ASKING, candidates });
    expect(asking).toMatchObject({ status: "found", best: given.best, cost: given.cost, needs: null });
    const untimed = async ({ id }) => (await trace(id)).map(({ seconds, ...event }) => event);
    expect(await untimed(asking)).toEqual(await untimed(given));
  });

  test("can run dry", async () => {
    const { id } = await start(ASKING);
    await ok(`/v1/searches/${id}/candidates`, { candidates: recorded(2, [1]) });
    const found = await ok(`/v1/searches/${id}/candidates`, { candidates: [], last: true });
    expect(found).toMatchObject({ status: "found", drawn: 2, verified: 2 });
  });

  test("is asked for verdicts, and its errors are not failures", async () => {
    const candidates = recorded(4);
    const asking = await start({ ...ASKING, candidates, verifier: { type: "caller" }, parallel: 2, policy: "fixed" });
    expect(asking.needs).toEqual({ verdicts: [0, 1].map((index) => ({ index, completion: candidates[index] })) });
    const path = `/v1/searches/${asking.id}/verdicts`;
    for (const verdicts of [
      [{ index: 0, passed: true }],
      [0, 3].map((index) => ({ index, passed: true })),
      [{ index: 0 }, { index: 1 }],
    ]) {
      expect((await call(path, { verdicts })).status).toBe(400);
    }
    const again = await ok(path, {
      verdicts: [
        { index: 1, passed: false },
        { index: 0, error: "The tests timed out." },
      ],
    });
    expect(again.needs.verdicts.map(({ index }) => index)).toEqual([0, 2]);
    const found = await ok(path, { verdicts: [0, 2].map((index) => ({ index, passed: true })) });
    expect(found).toMatchObject({ status: "found", verified: 4, verifier_errors: 1, best: { index: 0 } });
  });

  test("cannot post more than was asked for, or the wrong thing, or the same thing twice", async () => {
    const { id } = await start({ ...ASKING, verifier: { type: "caller" } });
    const path = `/v1/searches/${id}/candidates`;
    expect((await call(path, { candidates: recorded(4) })).body.error.message).toContain("asked for 3");
    expect((await call(path, { candidates: [] })).status).toBe(400);
    expect((await call(`/v1/searches/${id}/verdicts`, { verdicts: [{ index: 0, passed: true }] })).status).toBe(409);
    const headers = { "idempotency-key": "first-candidate" };
    for (const _ of [1, 2]) expect((await ok(path, { candidates: ["a"] }, { headers })).drawn).toBe(1);
    const racing = await Promise.all([1, 2, 3].map(() => call(path, { candidates: ["b", "c"] })));
    expect(racing.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
    expect(await settled(id)).toMatchObject({ status: "needs_verdicts", drawn: 3 });
  });

  test("is not waited for past the time budget", async () => {
    const { id } = await start({ ...ASKING, budget: { max_seconds: 0.5 } });
    // The list does not end a search itself, as reading one does.
    await withSearches(platform.url, KEY).until("/v1/searches?limit=1", ({ searches }) => searches[0].ended_at);
    const late = await ok(`/v1/searches/${id}/candidates`, { candidates: ["a"] });
    expect(late).toMatchObject({ status: "budget_reached", budget_reached: "max_seconds", drawn: 0, needs: null });
  });
});
