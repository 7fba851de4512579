import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Rewardline } from "../../cli/client/index.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { failing, judging, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { filesWith } from "../support/scratch.ts";

const SECRET = "sk-a/very+private=key-0123456789";
const fake = await startFakeEndpoints();
const data = await dataFolderWith(...account("other"));
const platform = await startPlatform({ data, args: ["--allow-private-endpoints"] });
const client = new Rewardline({ url: platform.url, key: KEY });
const judge = (endpoint: string, options = {}) => ({ type: "judge", endpoint, ...options });
const agreeable = judging(() => 10);

test("an endpoint is added, shown without its secret, and removed", async () => {
  const { name, url } = fake.serve(agreeable);
  const added = await client.addEndpoint({ name, url, secret: SECRET, model: "m" });
  const defaults = { max_concurrency: 16, timeout_ms: 60_000, retries: 3, updated_at: expect.any(String) };
  expect(added).toEqual({ name, url, has_secret: true, model: "m", ...defaults });
  expect((await client.listEndpoints()).endpoints).toContainEqual(added);
  expect((await platform.call(`/v1/endpoints/${name}`)).body).toEqual(added);
  expect(await platform.scores(judge(name), "Q", ["A"])).toEqual([1]);

  expect(await client.removeEndpoint(name)).toEqual(added);
  expect(await platform.refusal(judge(name))).toMatchObject({ status: 400, param: "scorer.endpoint" });
  await expect(client.removeEndpoint(name)).rejects.toMatchObject({ status: 404 });
});

test("a stored secret stays with its URL, and never goes to another", async () => {
  const [first, second] = [fake.serve(agreeable), fake.serve(agreeable)];
  async function keyAt(endpoint: typeof first, secret?: string) {
    await client.addEndpoint({ name: "moving", url: endpoint.url, secret });
    await platform.scores(judge("moving"), "Q", ["A"]);
    return endpoint.received.at(-1)?.headers.authorization;
  }
  expect(await keyAt(first, SECRET)).toBe(`Bearer ${SECRET}`);
  expect(await keyAt(first)).toBe(`Bearer ${SECRET}`);
  expect(await keyAt(first, "rotated")).toBe("Bearer rotated");
  expect(await keyAt(second)).toBeUndefined();
  expect(await keyAt(first)).toBeUndefined();
});

test("an account sees, uses and removes only its own", async () => {
  const { name } = await fake.add(platform, agreeable, { secret: SECRET });
  const other = new Rewardline({ url: platform.url, key: "other" });
  const request = { scorer: { type: "judge", endpoint: name } as const, groups: [{ prompt: "Q", completions: ["A"] }] };
  expect(await other.listEndpoints()).toEqual({ endpoints: [] });
  await expect(other.score(request)).rejects.toMatchObject({ status: 400 });
  await expect(other.removeEndpoint(name)).rejects.toMatchObject({ status: 404 });
  await other.addEndpoint({ name, url: fake.serve(judging(() => 1)).url });
  expect((await other.score(request)).groups[0].results[0].score).toBe(0);
  expect((await client.score(request)).groups[0].results[0].score).toBe(1);
  await expect(new Rewardline({ url: platform.url, key: "wrong" }).removeEndpoint(name)).rejects.toMatchObject({
    status: 401,
  });
});

test.for([
  ["url", `http://user:hunter2@127.0.0.1:${fake.port}/`],
  ["url", `ftp://127.0.0.1:${fake.port}/hunter2`],
  ["url", "hunter2"],
  ["secret", "hunter2\r\nx-other: 1"],
  ["secret", "whsec_hunter2!"],
  ["name", "a/hunter2"],
  ["max_concurrency", 0],
])("a bad %s is refused, and not repeated", async ([param, value]) => {
  const { status, body } = await platform.call("/v1/endpoints", {
    name: "bad",
    url: fake.serve(agreeable).url,
    [param]: value,
  });
  expect([status, body.error.param]).toEqual([400, param]);
  expect(JSON.stringify(body)).not.toContain("hunter2");
});

test("the fingerprint covers the URL, the model and the options, and asking for it calls nothing", async () => {
  const [first, second] = [fake.serve(agreeable), fake.serve(agreeable)];
  async function fingerprint(settings: object, options = {}) {
    await client.addEndpoint({ name: "printed", url: first.url, model: "m", ...settings });
    const { scorer } = await platform.score(judge("printed", options), []);
    const recipe = { type: "recipe", components: { j: judge("printed", options) }, formula: "j" };
    expect((await platform.score(recipe, [])).scorer).toMatchObject({ parts: { j: scorer } });
    return scorer.fingerprint;
  }
  const plain = await fingerprint({});
  expect(await fingerprint({ secret: SECRET, retries: 1 }, { scale: [1, 10] })).toBe(plain);
  const others = [
    await fingerprint({ url: second.url }),
    await fingerprint({ model: "n" }),
    await fingerprint({}, { criteria: "Rhyme" }),
    await fingerprint({}, { type: "rubric" }),
    await fingerprint({}, { type: "remote" }),
  ];
  expect(new Set([plain, ...others]).size).toBe(6);
  expect((await platform.refusal(judge("printed"), undefined, { expect_fingerprint: others[0] })).status).toBe(409);
  expect([...first.received, ...second.received]).toEqual([]);
});

test("a secret that an endpoint echoes is redacted", async () => {
  const endpoint = await fake.add(platform, agreeable, { secret: SECRET });
  const escaped = JSON.stringify({ error: `Bad key ${SECRET}` }).replace("+", "\\u002b");
  const cases = [
    ["judge", failing(401, escaped)],
    ["judge", failing(500, `?key=${encodeURIComponent(SECRET)}`)],
    ["judge", failing(500, "x".repeat(180) + SECRET)],
    ["judge", () => `You sent ${SECRET}`],
    ["judge", ({ tag }) => `You sent ${SECRET}\nVerdict ${tag}: 3`],
    ["remote", () => ({ score: 1, details: { [SECRET]: [SECRET] } })],
    ["remote", () => ({ error: SECRET })],
  ] satisfies [string, typeof agreeable][];
  for (const [type, handler] of cases) {
    endpoint.handler = handler;
    const answer = JSON.stringify(await platform.results({ type, endpoint: endpoint.name }, "Q", ["A"]));
    expect(answer).toContain("[secret]");
    expect(answer).not.toContain("private");
  }
});

test("no file or log holds the secret, and its key is the owner's alone", async () => {
  await fake.add(platform, agreeable, { secret: SECRET });
  expect(filesWith(`127.0.0.1:${fake.port}`, data)).not.toEqual([]);
  expect([SECRET, btoa(SECRET)].flatMap((secret) => filesWith(secret, data))).toEqual([]);
  expect(platform.output.stdout + platform.output.stderr).not.toContain(SECRET);
  expect(statSync(join(data, "sealing-key")).mode & 0o777).toBe(0o600);
});
