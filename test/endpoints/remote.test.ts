import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { failing, inTurn, type Received, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startPlatform } from "../support/platform.ts";

const SECRET = `whsec_${btoa("a signing secret of 32 bytes....")}`;
const fake = await startFakeEndpoints();
const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const remote = ({ name }: { name: string }) => ({ type: "remote", endpoint: name });
const verified = (webhook: Webhook, { body, headers }: Received) =>
  webhook.verify(body, headers as Record<string, string>);

test("the request is signed as Standard Webhooks' own library expects", async () => {
  const reply = { score: -2.5, passed: false, steps: [1, 0], details: { why: "Naïve" } };
  const endpoint = await fake.add(platform, () => reply, { secret: SECRET });
  const completion = { steps: ["Un", "Deux 🙂"], finish_reason: "stop", metadata: { seed: 1 } };
  const group = { prompt: "Q", completions: [completion], reference: [2], metadata: { task: "count" } };
  const { groups } = await platform.score({ ...remote(endpoint), options: { strict: true } }, [group]);
  expect(groups[0].results).toEqual([{ ...reply, error: null }]);
  const [received] = endpoint.received;
  expect(verified(new Webhook(SECRET), received)).toEqual({
    prompt: "Q",
    completion: "Un\n\nDeux 🙂",
    reference: [2],
    tools: [],
    metadata: { task: "count" },
    completion_metadata: { seed: 1 },
    steps: completion.steps,
    finish_reason: "stop",
    options: { strict: true },
  });
  expect(() => verified(new Webhook(`whsec_${btoa("another")}`), received)).toThrow("No matching signature");
  expect(JSON.stringify(received)).not.toContain(SECRET.slice(6));
});

test("any other secret is the key as it is, and a retry keeps its id", async () => {
  const endpoint = await fake.add(
    platform,
    inTurn(failing(503), () => 0.5),
    { secret: "plain", retries: 1, max_concurrency: 1 },
  );
  expect(await platform.scores(remote(endpoint), "Q", ["A", "B"])).toEqual([0.5, 0.5]);
  const webhook = new Webhook("plain", { format: "raw" });
  expect(endpoint.received.map((each) => verified(webhook, each))).toMatchObject(
    [..."AAB"].map((completion) => ({ completion })),
  );
  const [first, retry, second] = endpoint.received.map(({ headers }) => headers["webhook-id"]);
  expect([retry === first, second === first]).toEqual([true, false]);
});

test.for([
  ['{"score": NaN}', "unreadable_verdict"],
  ['{"score": 1e999}', "unreadable_verdict"],
  ['{"score": "1"}', "unreadable_verdict"],
  ['{"reward": 1}', "unreadable_verdict"],
  ['{"score": 1, "passed": "no"}', "unreadable_verdict"],
  ["", "unreadable_verdict"],
  ['{"score": 0, "error": "The sandbox is down"}', "endpoint_failed"],
])("the reply %j is null", async ([body, code]) => {
  expect(await platform.results(remote(await fake.add(platform, failing(200, body))), "Q", ["A"])).toMatchObject([
    { score: null, error: { code, fault: "endpoint" } },
  ]);
});

test("details past their share of the answer are left out, and the score is kept", async () => {
  const endpoint = await fake.add(platform, () => ({ score: 1, details: { log: "x".repeat(2 ** 20) } }));
  const results = await platform.results(remote(endpoint), "Q", [..."abcdefghi"]);
  expect(results).toEqual(Array(9).fill({ score: 1, error: null, details: { omitted: expect.any(String) } }));
});
