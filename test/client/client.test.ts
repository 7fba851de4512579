import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { Rewardline, RewardlineError } from "../../cli/client/index.ts";
import { checkpoint } from "../support/checkpoints.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const scorer = checkpoint("bert");
const groups = [{ prompt: "Hi", completions: ["Hello", "No"] }];
const MIB = 2 ** 20;

/** A client whose requests pass a proxy. `meddle` may answer in the platform's place, or change its answer. */
async function proxied(meddle = (_sent: unknown[], forward, _response) => forward(), options = {}) {
  const sent = [];
  const proxy = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    sent.push(JSON.parse(body));
    const answer = await meddle(sent, () => platform.call(request.url, body), response);
    if (answer) response.writeHead(answer.status).end(JSON.stringify(answer.body));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
  return { sent, client: new Rewardline({ url: `http://127.0.0.1:${proxy.address().port}/`, key: KEY, ...options }) };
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
  expect(sent.map((request) => request.groups)).toEqual([both, groups].slice(0, requests));
  expect(answer.groups[1].results[0].score === null).toBe(fault === "completion");
});

test("an abort ends the call with its reason", async () => {
  const caller = new AbortController();
  const { client } = await proxied(() => caller.abort(new Error("enough")));
  await expect(client.score({ scorer, groups }, { signal: caller.signal })).rejects.toThrow("enough");
});
