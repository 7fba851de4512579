import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { Rewardline, RewardlineError } from "../../cli/client/index.ts";
import { checkpoint } from "../support/checkpoints.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const endpoints = await startFakeEndpoints();
const operator = new Rewardline({ url: platform.url, key: KEY });
const scorer = checkpoint("bert");
const groups = [{ prompt: "Hi", completions: ["Hello", "No"] }];
const MIB = 2 ** 20;

/** A client whose requests pass a proxy. `meddle` may answer in the platform's place, or change its answer. */
async function proxied(meddle = (_sent: unknown[], forward, _response) => forward(), options = {}) {
  const sent = [];
  const idempotencyKeys = [];
  const proxy = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const { authorization, "idempotency-key": idempotencyKey } = request.headers;
    sent.push(JSON.parse(body));
    idempotencyKeys.push(idempotencyKey);
    async function forward() {
      const headers = { authorization, "idempotency-key": idempotencyKey };
      const real = await fetch(platform.url + request.url, { method: "POST", headers, body });
      return { status: real.status, body: await real.json() };
    }
    const answer = await meddle(sent, forward, response);
    if (answer) response.writeHead(answer.status).end(JSON.stringify(answer.body));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
  return {
    sent,
    idempotencyKeys,
    client: new Rewardline({ url: `http://127.0.0.1:${proxy.address().port}/`, key: KEY, ...options }),
  };
}
const failure = (status: number, code: string) => ({
  status,
  body: { error: { code, message: code, request_id: "r" } },
});

test.for([
  ["completions", 10, { completions: Array(1000).fill("Hello") }],
  ["bytes", 10, { reference: "é".repeat(MIB) }],
  ["JSON values", 10, { metadata: { ids: Array(60_000).fill(0) } }],
])("work past the limit on %s is split, and answered as one", async ([, count, bulk]) => {
  const many = Array.from({ length: count }, (_, id) => ({ id, prompt: `${id}`, completions: ["a", "b"], ...bulk }));
  expect((await platform.call("/v1/score", { scorer, groups: many })).status).toBe(413);
  const { client, sent } = await proxied();
  const answer = await client.score({ scorer, groups: many, advantage: "rloo" });
  const apart = await Promise.all(many.map((group) => platform.score(scorer, [group], { advantage: "rloo" })));
  expect(answer.groups).toEqual(apart.flatMap((each) => each.groups));
  expect(answer.usage.input_tokens).toBe(apart.reduce((sum, { usage }) => sum + usage.input_tokens, 0));
  expect(new Set(sent.slice(1).map((part) => part.expect_fingerprint))).toEqual(new Set([answer.scorer.fingerprint]));
});

test("GDPO's last step covers the whole call, however it was split", async () => {
  const small = ["a", "b", "c"].map((prompt, index) => ({
    prompt,
    completions: ["one", "two", "3", "4"].slice(index),
  }));
  const { client, sent } = await proxied();
  const bulky = small.map((group) => ({ ...group, reference: "x".repeat(3 * MIB) }));
  const answer = await client.score({ scorer, groups: bulky, advantage: "gdpo" });
  expect(sent).toHaveLength(3);
  expect(answer.groups).toEqual((await platform.score(scorer, small, { advantage: "gdpo" })).groups);
});

test("a group that can never be sent is refused before any is", async () => {
  const { client, sent } = await proxied();
  const scoring = client.score({ scorer, groups: [...groups, { prompt: "Hi", completions: Array(8193).fill("") }] });
  await expect(scoring).rejects.toMatchObject({ code: "limit_exceeded", param: "groups[1]" });
  expect(sent).toEqual([]);
});

test("a refusal is not retried, and counts groups as the caller does", async () => {
  const { client, sent } = await proxied();
  const bulky = { ...groups[0], reference: "x".repeat(3 * MIB) };
  const error = await client.score({ scorer, groups: [bulky, { ...bulky, promt: "" }] }).catch((caught) => caught);
  expect(error).toBeInstanceOf(RewardlineError);
  expect(error).toMatchObject({ status: 400, param: "groups[1].promt", requestId: expect.stringMatching(/^req_/) });
  expect(sent).toHaveLength(2);
});

test("a lost connection and a gateway's error are retried, and a full queue uses up no retry", async () => {
  const faults = [
    (response) => void response.destroy(),
    () => failure(503, "overloaded"),
    (response) => void response.writeHead(502).end("<html>"),
  ];
  const { client } = await proxied((_, forward, response) => (faults.shift() ?? forward)(response), { retries: 2 });
  expect((await client.score({ scorer, groups })).groups).toEqual((await platform.score(scorer, groups)).groups);
});

test.for([
  ["worker_unavailable", { retries: 1 }, 2],
  ["overloaded", { overloadWaitMs: 0 }, 1],
  ["rate_limited", { overloadWaitMs: 0 }, 1],
])("it gives up on %s at its limit", async ([code, options, attempts]) => {
  const { client, sent } = await proxied(() => failure(503, code), options);
  await expect(client.score({ scorer, groups })).rejects.toMatchObject({ code, status: 503 });
  expect(sent).toHaveLength(attempts);
});

test.for([
  ["platform", 2],
  ["completion", 1],
])("a null whose fault is the %s's takes %d requests", async ([fault, requests]) => {
  const both = [{ prompt: "First", completions: ["Hello"] }, ...groups];
  const { client, sent } = await proxied(async (sent, forward) => {
    const answer = await forward();
    if (sent.length === 1) answer.body.groups[1].results[0] = { score: null, error: { code: "", message: "", fault } };
    return answer;
  });
  const answer = await client.score({ scorer, groups: both });
  const failed = [{ prompt: "Hi", completions: ["Hello"] }];
  expect(sent.map((request) => request.groups)).toEqual([both, failed].slice(0, requests));
  expect(answer.groups[1].results[0].score === null).toBe(fault === "completion");
});

test("an abort ends the call with its reason", async () => {
  const caller = new AbortController();
  const { client } = await proxied(() => caller.abort(new Error("enough")));
  await expect(client.score({ scorer, groups }, { signal: caller.signal })).rejects.toThrow("enough");
});

/** At the default prices, a check costs 2 micro-units. */
async function customer(amount_micros: number, limits = {}) {
  const { id, key } = await operator.accounts.create({ name: "Customer", ...limits });
  await operator.accounts.credit(id, { amount_micros });
  const balance = async () => (await operator.billing.balance({ account: id })).balance_micros;
  return { id, key, balance };
}
const quiz = { prompt: "France?", completions: ["Paris", "Lyon", "Nice"], reference: "Paris" };
const fillingAPart = { ...quiz, metadata: { padding: "x".repeat(3 * MIB) } };
const TRANSIENT = { score: null, error: { code: "verifier_failed", message: "It crashed.", fault: "platform" } };
const scoresOf = (group) => group?.results.map(({ score }) => score);
const losingFirstAnswer = async (sent, forward, response) => {
  const answer = await forward();
  return sent.length === 1 ? void response.destroy() : answer;
};
const losingScores =
  (...rowsOfEachAnswer: number[][]) =>
  async (_, forward) => {
    const answer = await forward();
    for (const row of rowsOfEachAnswer.shift() ?? []) answer.body.groups[0].results[row] = TRANSIENT;
    return answer;
  };

test("a request whose answer was lost is charged once, and credited once", async () => {
  const { id, key, balance } = await customer(100);
  const { client, idempotencyKeys } = await proxied(losingFirstAnswer, { key });
  expect((await client.score({ scorer: "text", groups: [quiz] })).usage).toMatchObject({ checks: 3, cost_micros: 6 });
  expect(idempotencyKeys).toEqual([expect.any(String), idempotencyKeys[0]]);
  expect(await balance()).toBe(94);
  await (await proxied(losingFirstAnswer)).client.accounts.credit(id, { amount_micros: 10 });
  expect(await balance()).toBe(104);
});

test("a 429 is waited out, and uses up no retry", async () => {
  const { id, key, balance } = await customer(100, { requests_per_minute: 1 });
  const statuses = [];
  const lifting = async (_, forward, response) => {
    const answer = await forward();
    statuses.push(answer.status);
    if (answer.status === 429) await operator.accounts.update(id, { requests_per_minute: 1000 });
    response.setHeader("retry-after", "1");
    return answer;
  };
  const { client } = await proxied(lifting, { key, retries: 0 });
  for (const _ of [1, 2]) await client.score({ scorer: "text", groups: [quiz] });
  expect([statuses, await balance()]).toEqual([[200, 429, 200], 88]);
});

test("a 402 is not retried, and its error has the parts that were paid for", async () => {
  const { key, balance } = await customer(13);
  const { client, idempotencyKeys } = await proxied(undefined, { key });
  const error = await client
    .score({ scorer: "text", groups: Array(4).fill(fillingAPart), advantage: "grpo" })
    .catch((caught) => caught);
  expect(error).toMatchObject({ code: "insufficient_credit", status: 402, partial: { usage: { cost_micros: 12 } } });
  expect(error.partial.groups).toHaveLength(4);
  expect(error.partial.groups.filter(Boolean).map(scoresOf)).toEqual(Array(2).fill([1, 0, 0]));
  expect(new Set(idempotencyKeys).size).toBe(idempotencyKeys.length);
  expect(await balance()).toBe(1);
});

test.for(["grpo", "rloo", "gdpo"])(
  "only what an endpoint failed on is resent, and %s covers the group",
  async (advantage) => {
    const { key, balance } = await customer(100);
    const { client, sent, idempotencyKeys } = await proxied(undefined, { key });
    const { name, url } = endpoints.serve(({ body }, response) => {
      if (body.includes("Lyon") && sent.length === 2) return void response.writeHead(500).end();
      return { score: body.includes("Lyon") ? 0.25 : body.includes("Nice") ? 0 : 1 };
    });
    await client.addEndpoint({ name, url, retries: 0 });
    const request = { scorer: { type: "remote", endpoint: name }, groups: [quiz], advantage };
    const answer = await client.score(request);
    expect(sent[2].groups).toEqual([{ ...quiz, completions: ["Lyon"] }]);
    expect(idempotencyKeys[2]).not.toBe(idempotencyKeys[1]);
    expect([answer.usage.endpoint_calls, answer.usage.cost_micros, await balance()]).toEqual([3, 30, 70]);
    expect(answer.groups).toEqual((await client.score(request)).groups);
  },
);

const SWITCH = { type: "switch", on: "reference", cases: { Paris: "text" } };

test("a switch's case alone does not make a group count as a whole", async () => {
  const { client, sent } = await proxied(losingScores([1]));
  const { groups } = await client.score({ scorer: SWITCH, groups: [quiz] });
  expect([sent[1].groups[0].completions, groups[0].details]).toEqual([[quiz.completions[1]], { case: "Paris" }]);
});

test.for([
  ["compares its completions", { type: "recipe", components: { t: "text" }, formula: "t - group_mean(t)" }],
  ["has details", { type: "recipe", formula: "s", components: { s: SWITCH } }],
])("a group that %s is resent whole, and a worse second try is dropped", async ([, scorer]) => {
  const { client, sent } = await proxied(losingScores([1], [0, 2]));
  const answer = await client.score({ scorer, groups: [quiz] });
  expect(sent[1].groups).toEqual([quiz]);
  expect(scoresOf(answer.groups[0]).map((score) => score === null)).toEqual([false, true, false]);
});

test("a resend that credit does not cover leaves the null, and the rest of the answer", async () => {
  const { client, sent } = await proxied(losingScores([1]), { key: (await customer(6)).key });
  expect(scoresOf((await client.score({ scorer: "text", groups: [quiz] })).groups[0])).toEqual([1, null, 0]);
  expect(sent).toHaveLength(2);
});

test("an estimate is split as scoring is, and is free", async () => {
  const { key, balance } = await customer(100);
  const { client, sent } = await proxied(undefined, { key });
  const request = { scorer: "text", groups: Array(3).fill(fillingAPart) };
  expect(await client.estimate(request)).toMatchObject({ cost_micros: 18, max_cost_micros: 18, usage: { checks: 9 } });
  expect([sent.length, await balance()]).toEqual([3, 100]);
  expect((await client.score(request)).usage.cost_micros).toBe(18);
});

test.for(["", ".."])("the account %j does not fall back to the key's own", async (account) => {
  await expect(operator.keys.create({}, { account })).rejects.toMatchObject({ param: "account", status: undefined });
});

test.for(["", ".", ".."])("the name %j is refused, and is not sent to another route", async (name) => {
  const refusal = { code: "invalid_request", param: "name", status: undefined };
  await expect(operator.getScorer(name)).rejects.toMatchObject(refusal);
  await expect(operator.removeEndpoint(name)).rejects.toMatchObject(refusal);
});
