import { describe, expect, test } from "vitest";
import { ROUTES } from "../../edge/routes/table.ts";
import { scoreResponseSchema } from "../../shared/schemas/score.ts";
import { checkpoint, model } from "../support/checkpoints.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const scorer = checkpoint("bert");
const group = { prompt: "Hi", completions: ["Hello"] };
const MIB = 2 ** 20;

test("an answer keeps the order and ids, and has its request's id", async () => {
  const groups = [
    { id: "b", prompt: "Hi", completions: ["one", "two"], reference: 7, tools: null, metadata: { any: [1] } },
    { id: 0, prompt: [{ role: "user", content: "Hi", name: "extra" }], completions: ["two"] },
    { prompt: "Hi", completions: ["one"] },
  ];
  const { headers, body } = await platform.call("/v1/score", { scorer, groups, advantage: null, params: {} });
  expect(scoreResponseSchema.parse(body)).toEqual(body);
  expect(body.id).toMatch(/^req_/);
  expect(body.id).toBe(headers.get("x-request-id"));
  const [one, two] = body.groups[0].results;
  expect(one).not.toEqual(two);
  expect(body.groups).toEqual([
    { id: "b", results: [one, two] },
    { id: 0, results: [two] },
    { id: null, results: [one] },
  ]);
});

test.for([
  [{ groups: [group] }, "scorer"],
  [{ scorer }, "groups"],
  [{ scorer, groups: [group], advantages: "grpo" }, "advantages"],
  [{ scorer, groups: [group], advantage: "ppo" }, "advantage"],
  [{ scorer, groups: [group, { prompt: "Hi", completion: "Hello" }] }, "groups[1].completion"],
  [{ scorer, groups: [{ prompt: "Hi", completions: [] }] }, "groups[0].completions"],
  [{ scorer, groups: [{ prompt: "Hi", completions: ["a", 5] }] }, "groups[0].completions[1]"],
  [{ scorer, groups: [{ prompt: "Hi", completions: [{ text: "a", steps: [] }] }] }, "groups[0].completions[0]"],
  [{ scorer, groups: [{ prompt: [{ content: "Hi" }], completions: ["a"] }] }, "groups[0].prompt[0].role"],
  [{ scorer: model("bert", { truncation: true }), groups: [group] }, "scorer.truncation"],
  [{ scorer: model("bert", { max_tokens: 513 }), groups: [group] }, "scorer.max_tokens"],
  [{ scorer: model("bert", { activation: "softmax" }), groups: [group] }, "scorer.activation"],
  [{ scorer: { type: "modle" }, groups: [group] }, "scorer.type"],
  [{ scorer: "bert", groups: [group] }, "scorer"],
  [{ scorer: "../relative/folder", groups: [group] }, "scorer"],
])("a faulty request (%#) is refused with the field's name", async ([request, param]) => {
  expect(await platform.call("/v1/score", request)).toMatchObject({
    status: 400,
    body: { error: { code: "invalid_request", param, request_id: expect.stringMatching(/^req_/) } },
  });
});

test.for(["", "{", "scorer=a", Buffer.from("{}", "utf16le"), Buffer.of(0xff)])(
  "the body %j is not JSON",
  async (body) => {
    expect(await platform.call("/v1/score", body)).toMatchObject({
      status: 400,
      body: { error: { code: "invalid_json" } },
    });
  },
);

test("an unknown route or method gets a coded error", async () => {
  expect(await platform.call("/v2/score", {})).toMatchObject({ status: 404, body: { error: { code: "not_found" } } });
  const { status, headers } = await platform.call("/v1/score");
  expect([status, headers.get("allow")]).toEqual([405, "POST"]);
});

describe("limits", () => {
  const padded = (bytes: number) => JSON.stringify({ scorer, groups: [group] }).padEnd(bytes);
  const withMetadata = (json: string) =>
    `{"scorer": ${JSON.stringify(scorer)}, "groups": [{"prompt": "", "completions": ["a"], "metadata": {"x": ${json}}}]}`;
  const ofCompletions = (count: number) => ({
    scorer,
    groups: [{ prompt: "Hi", completions: Array(count).fill("a") }],
  });
  const nested = (depth: number) => withMetadata("[".repeat(depth - 4) + "]".repeat(depth - 4));

  test.for([
    ["16 MiB", padded(16 * MIB), padded(16 * MIB + 1)],
    ["8,192", ofCompletions(8192), ofCompletions(8193)],
    ["64", nested(64), nested(65)],
    ["500,000", withMetadata(`[${Array(499_000).fill("{}")}]`), withMetadata(`[${Array(500_000).fill("{}")}]`)],
  ])("a request at %s is scored, and one past it is told the limit", async ([limit, within, past]) => {
    const error = { code: "limit_exceeded", message: expect.stringContaining(limit as string) };
    expect(await platform.call("/v1/score", past)).toMatchObject({ status: 413, body: { error } });
    expect((await platform.call("/v1/score", within)).status).toBe(200);
  });

  test.for([
    [MIB, 200],
    [17 * MIB, 413],
  ])("a body of %d bytes with no stated length gets %d", async ([bytes, status]) => {
    const body = new Blob([padded(bytes)]).stream();
    const headers = { authorization: `Bearer ${KEY}` };
    const response = await fetch(`${platform.url}/v1/score`, { method: "POST", headers, body, duplex: "half" });
    expect(response.status).toBe(status);
  });

  test("a large body that is refused unread still gets its answer", async () => {
    for (let round = 0; round < 5; round++) {
      expect((await platform.call("/v1/score", padded(15 * MIB), { key: "wrong" })).status).toBe(401);
      expect((await platform.call("/v1/score", padded(40 * MIB))).status).toBe(413);
    }
  });

  test("more large bodies than fit in memory wait their turn", async () => {
    const answers = await Promise.all(Array.from({ length: 8 }, () => platform.call("/v1/score", padded(12 * MIB))));
    expect(answers.map(({ status }) => status)).toEqual(Array(8).fill(200));
  });
});

test("the OpenAPI document describes each route, and every reference in it resolves", async () => {
  const { body: document } = await platform.call("/openapi.json", undefined, { key: "" });
  const described = Object.entries<object>(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method} ${path}`),
  );
  expect(described.sort()).toEqual(ROUTES.map(({ method, path }) => `${method} ${path}`).sort());
  expect(described).toEqual(
    expect.arrayContaining(["post /v1/score", "post /v1/accounts/{id}/credits", "get /health"]),
  );
  expect(document.components.schemas.Group.required).toEqual(["prompt", "completions"]);
  const referenced = [...JSON.stringify(document).matchAll(/"#\/components\/schemas\/(\w+)"/g)].map(([, name]) => name);
  expect(new Set(referenced)).toEqual(new Set(Object.keys(document.components.schemas)));
  expect(await (await fetch(`${platform.url}/docs`)).text()).toContain("POST /v1/score");
});
