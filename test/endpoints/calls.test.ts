import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { chatUrl } from "../../gpu-workers/endpoints/chat.ts";
import { Endpoints } from "../../gpu-workers/endpoints/endpoints.ts";
import { backoffMs, retryAfterMs } from "../../gpu-workers/endpoints/retries.ts";
import { scoreByEndpoint } from "../../gpu-workers/endpoints/score-by-endpoint.ts";
import { failing, type Handler, inTurn, judging, stalling, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startPlatform } from "../support/platform.ts";

const fake = await startFakeEndpoints();
const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const judge = ({ name }: { name: string }) => ({ type: "judge", endpoint: name });
const agreeable = judging(() => 10);
const dropping: Handler = (_, response) => void response.destroy();
const many = (count: number) => Array.from({ length: count }, (_, index) => `Answer ${index}`);

test.concurrent.for([408, 409, 429, 500, 503])("a %i is tried again", async (status) => {
  const endpoint = await fake.add(platform, inTurn(failing(status, "", { "retry-after": "0.1" }), agreeable), {
    retries: 1,
  });
  expect(await platform.scores(judge(endpoint), "Q", ["A"])).toEqual([1]);
  expect(endpoint.received).toHaveLength(2);
});

test("so are a stall and a dropped connection", async () => {
  const endpoint = await fake.add(platform, inTurn(stalling, dropping, agreeable), { retries: 4, timeout_ms: 1000 });
  expect(await platform.scores(judge(endpoint), "Q", ["A"])).toEqual([1]);
});

test("a rate limit's Retry-After is waited out", async () => {
  let opensAt: number | undefined;
  const limited: Handler = (...call) => {
    opensAt ??= Date.now() + 1500;
    return (Date.now() < opensAt ? failing(429, "", { "retry-after": "2" }) : agreeable)(...call);
  };
  expect(await platform.scores(judge(await fake.add(platform, limited, { retries: 1 })), "Q", ["A"])).toEqual([1]);
});

test("Retry-After is seconds or a date, and back-off is bounded", () => {
  const now = Date.UTC(2026, 0, 1);
  const headers = ["3", "Thu, 01 Jan 2026 00:00:07 GMT", "Wed, 31 Dec 2025 00:00:00 GMT", "-1", "soon GMT", undefined];
  expect(headers.map((header) => retryAfterMs(header, now))).toEqual([3000, 7000, 0, 0, 0, 0]);
  expect([backoffMs(0, 0), backoffMs(1, 1), backoffMs(8, 1)]).toEqual([250, 1000, 8000]);
});

const endless: Handler = (_, response) => {
  const more = () => response.write(Buffer.alloc(2 ** 20, " "));
  response.on("drain", more);
  more();
};

test.concurrent.for<[string, Handler, number, string]>([
  ["keeps failing", failing(500, "Out of memory"), 2, "answered 500: Out of memory"],
  ["refuses the input", failing(400, '{"error": "Too long"}'), 1, "Too long"],
  ["refuses the key", failing(401), 1, "answered 401"],
  ["asks for a day's wait", failing(429, "", { "retry-after": "86400" }), 1, "over 60 s"],
  [
    "redirects",
    ({ path }, response) => void response.writeHead(307, { location: `${path}/new` }).end(),
    1,
    "redirects",
  ],
  ["never stops sending", endless, 1, "more than 8 MiB"],
  ["drops the connection", dropping, 2, "gave no answer"],
])("an endpoint that %s gives null", async ([, handler, attempts, message]) => {
  const endpoint = await fake.add(platform, handler, { retries: 1 });
  expect(await platform.results(judge(endpoint), "Q", ["A"])).toEqual([
    { score: null, error: { code: "endpoint_failed", fault: "endpoint", message: expect.stringContaining(message) } },
  ]);
  expect(endpoint.received).toHaveLength(attempts);
});

test.for<[string, Handler]>([
  ["before its headers", stalling],
  ["in its body", (_, response) => void response.write("{")],
])("one that stalls %s times out", async ([, handler]) => {
  const endpoint = await fake.add(platform, handler, { timeout_ms: 200 });
  const [{ score, error }] = await platform.results(judge(endpoint), "Q", ["A"]);
  expect([score, error?.message]).toEqual([null, expect.stringContaining("timeout_ms of 200")]);
  await fake.until(() => endpoint.open === 0);
});

test("so does one that never finishes its TLS handshake", async () => {
  const silent = createServer((socket) => socket.on("error", () => {}).unref()).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => void silent.close());
  const url = `https://127.0.0.1:${(silent.address() as AddressInfo).port}`;
  await platform.call("/v1/endpoints", { name: "silent", url, timeout_ms: 50, retries: 0, max_concurrency: 1 });
  const results = await platform.results(judge({ name: "silent" }), "Q", many(8));
  expect(results.map(({ error }) => error?.message)).toEqual(
    Array(8).fill(expect.stringContaining("timeout_ms of 50")),
  );
});

test("the concurrency limit holds across requests, and is reached", async () => {
  const held: (() => void)[] = [];
  const inThrees: Handler = async (...call) => {
    await new Promise<void>((resolve) => {
      if (held.push(resolve) === 3) setTimeout(() => held.splice(0).map((release) => release()), 20);
    });
    return agreeable(...call);
  };
  const endpoint = await fake.add(platform, inThrees, { max_concurrency: 3 });
  const scores = await Promise.all(many(8).map((prompt) => platform.scores(judge(endpoint), prompt, many(3))));
  expect(scores.flat()).toEqual(Array(24).fill(1));
  expect(endpoint.mostOpen).toBe(3);
});

test.for<[string, Handler]>([
  ["stalls", stalling],
  ["drops connections", dropping],
  ["answers 503", failing(503)],
])("an endpoint that always %s is given up, and tried afresh later", async ([, handler]) => {
  const endpoint = await fake.add(platform, handler, { max_concurrency: 4, timeout_ms: 200, retries: 1 });
  const results = await platform.results(judge(endpoint), "Q", many(5000));
  expect(results.filter(({ score, error }) => score === null && error?.fault === "endpoint")).toHaveLength(5000);
  expect(results.at(-1)?.error?.message).toContain("Given up after 8 calls");
  // Eight calls and the others under way, of two attempts each.
  expect(endpoint.received.length).toBeLessThanOrEqual(2 * (8 + 4));
  endpoint.handler = agreeable;
  await platform.call("/v1/endpoints", { name: endpoint.name, url: endpoint.url });
  expect(await platform.scores(judge(endpoint), "Q", ["A"])).toEqual([1]);
});

test("requests that wait for a dead endpoint are given up together", async () => {
  const record = fake.serve(stalling);
  const endpoint = {
    ...record,
    account: "a",
    secret: undefined,
    model: null,
    max_concurrency: 4,
    timeout_ms: 50,
    retries: 0,
  };
  const endpoints = new Endpoints(true);
  const call = {
    type: "endpoint",
    scorer: { type: "remote", endpoint: record.name },
    endpoint,
    expect_fingerprint: undefined,
  } as const;
  const answers = await Promise.all(
    many(2000).map((prompt) =>
      scoreByEndpoint({ ...call, groups: [{ prompt, completions: ["A"] }] }, endpoints, new AbortController().signal),
    ),
  );
  expect(answers.filter(({ results }) => results[0][0].error?.code === "endpoint_failed")).toHaveLength(2000);
  expect(record.received.length).toBeLessThanOrEqual(8 + 4);
});

test("a group on which the endpoint always fails costs the others nothing", async () => {
  const picky: Handler = (received, response) =>
    (received.asked.includes("Poison") ? failing(500) : agreeable)(received, response);
  const endpoint = await fake.add(platform, picky, { max_concurrency: 1 });
  const { groups } = await platform.score(
    judge(endpoint),
    ["Poison", "Q"].map((prompt) => ({ prompt, completions: many(20) })),
  );
  expect(groups.map(({ results }) => results.map(({ score }) => score))).toEqual([
    Array(20).fill(null),
    Array(20).fill(1),
  ]);
});

test("a caller that hangs up stops its calls", async () => {
  const stalled: ServerResponse[] = [];
  const endpoint = await fake.add(platform, (_, response) => void stalled.push(response), {
    max_concurrency: 2,
    retries: 3,
  });
  const caller = new AbortController();
  const request = { scorer: judge(endpoint), groups: [{ prompt: "Q", completions: many(50) }] };
  const answer = platform.call("/v1/score", request, { signal: caller.signal });
  await fake.until(() => endpoint.open === 2);
  caller.abort();
  await expect(answer).rejects.toThrow();
  await fake.until(() => endpoint.open === 0);
  endpoint.handler = agreeable;
  expect(await platform.scores(judge(endpoint), "Q", ["A"])).toEqual([1]);
  expect([stalled.length, endpoint.received.length]).toEqual([2, 3]);
});

test("only the calls that gave a verdict are counted", async () => {
  const record = fake.serve(inTurn(failing(429), () => "Nonsense", agreeable));
  const endpoint = {
    ...record,
    account: "a",
    secret: undefined,
    model: null,
    max_concurrency: 1,
    timeout_ms: 60_000,
    retries: 1,
  };
  const scorer = { type: "judge", endpoint: record.name, samples: 2, min_samples: 1 } as const;
  const groups = [{ prompt: "Q", completions: many(2) }];
  const call = { type: "endpoint", scorer, endpoint, groups, expect_fingerprint: undefined } as const;
  const { counts } = await scoreByEndpoint(call, new Endpoints(true), new AbortController().signal);
  expect([counts, record.received.length]).toEqual([[[{ endpoint_calls: 1 }, { endpoint_calls: 2 }]], 5]);
});

test("a request that needs too many calls is refused before any", async () => {
  const endpoint = await fake.add(platform, agreeable);
  const scorer = { ...judge(endpoint), mode: "pairwise", samples: 16 };
  expect(await platform.refusal(scorer, [{ prompt: "Q", completions: many(2000) }])).toMatchObject({
    status: 413,
    message: expect.stringContaining("131,072"),
  });
  expect(endpoint.received).toEqual([]);
});

test.for([
  ["", "/v1/chat/completions"],
  ["/v1/", "/v1/chat/completions"],
  ["/v1/chat/completions", "/v1/chat/completions"],
  ["/deployments/d?api-version=1", "/deployments/d/chat/completions?api-version=1"],
])("a judge at %j is called at %s", ([registered, called]) => {
  expect(chatUrl(`https://example.com${registered}`).href).toBe(`https://example.com${called}`);
});
