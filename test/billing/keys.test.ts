import { expect, test } from "vitest";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const data = await dataFolderWith(
  ...account("expired"),
  "UPDATE api_keys SET expires_at = '2026-01-02T00:00:00.000Z'",
  ...account("crowded"),
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
   INSERT INTO api_keys SELECT 'key_' || i, i, 'crowded', '', '', 'read', NULL, 0, '', NULL, NULL FROM n`,
  `INSERT INTO endpoints SELECT 'crowded', id, '', NULL, NULL, 1, 1, 1, '' FROM api_keys WHERE account_id = 'crowded'`,
  `INSERT INTO scorers SELECT 'crowded', id, 1, hex(zeroblob(8400)), '' FROM api_keys WHERE account_id = 'crowded'`,
);
const platform = await startPlatform({ data });
const operator = withKey(platform.url, KEY);
const DELETE = { method: "DELETE" };

test("a key is listed with its spending and without its secret, and stops at once when revoked", async () => {
  const customer = await newCustomer(platform);
  const key = await customer.newKey({ name: "trainer", scope: "score", expires_at: "2999-01-01T02:00:00+02:00" });
  await key.ok("/v1/score", checks(3));
  const listed = await customer.call("/v1/keys");
  expect(listed.text).not.toContain(key.key);
  expect(listed.body.keys).toMatchObject([
    {
      id: key.keyId,
      name: "trainer",
      ending: key.key.slice(-4),
      spent_micros: 6,
      expires_at: "2999-01-01T00:00:00.000Z",
    },
    { name: "first", scope: "full", spent_micros: 0 },
  ]);
  const revoked = await customer.ok(`/v1/keys/${key.keyId}`, undefined, DELETE);
  expect((await key.call("/v1/score", checks(1))).body.error.message).toMatch(/was revoked/);
  expect(await customer.ok(`/v1/keys/${key.keyId}`, undefined, DELETE)).toEqual(revoked);
});

test("an expired key is refused, and the operator can give its account another", async () => {
  const { status, body } = await withKey(platform.url, "expired").call("/v1/balance");
  expect([status, body.error.message]).toEqual([401, expect.stringMatching(/expired at 2026-01-02/)]);
  const { key } = await operator.ok("/v1/accounts/expired/keys", {});
  expect((await withKey(platform.url, key).balance()).balance_micros).toBe(1_000_000);
});

test("a cap is never passed, stops no other key, and cannot be escaped", async () => {
  const customer = await newCustomer(platform);
  const capped = await customer.newKey({ cap_micros: 21 });
  const answers = await Promise.all(Array.from({ length: 40 }, () => capped.call("/v1/score", checks(1))));
  expect(answers.flatMap(({ body }) => body.error?.code ?? [])).toEqual(Array(30).fill("spending_cap_reached"));
  await customer.ok("/v1/score", checks(1));
  expect((await customer.balance()).balance_micros).toBe(1_000_000 - 22);
  for (const bounded of [capped, await customer.newKey({ expires_at: "2999-01-01T00:00:00Z" })]) {
    expect((await bounded.call("/v1/keys", {})).status).toBe(403);
  }
});

test("an account can be suspended and resumed", async () => {
  const customer = await newCustomer(platform);
  for (const [suspended, status] of [
    [false, 200],
    [true, 403],
    [false, 200],
  ]) {
    await operator.ok(`/v1/accounts/${customer.id}`, { suspended });
    expect((await customer.call("/v1/score", checks(1))).status).toBe(status);
  }
  expect((await operator.call("/v1/accounts/operator", { suspended: true })).status).toBe(400);
});

test("the operator's score-only key is counted apart, and not charged", async () => {
  const key = await operator.newKey({ name: "run 7", scope: "score" });
  expect((await key.ok("/v1/score", checks(2))).usage.cost_micros).toBe(0);
  expect((await operator.ok("/v1/usage?by=key")).rows).toMatchObject([{ key_name: "run 7", checks: 2 }]);
  expect((await operator.call("/v1/keys", { cap_micros: 5 })).body.error.param).toBe("cap_micros");
});

test("an account has at most a thousand keys that work", async () => {
  const crowded = withKey(platform.url, "crowded");
  expect((await crowded.call("/v1/keys", {})).status).toBe(413);
  await crowded.ok("/v1/keys/key_1", undefined, DELETE);
  await crowded.newKey();
});

test("an account cannot fill the database with scorers or endpoints", async () => {
  const crowded = withKey(platform.url, "crowded");
  const url = "https://judge.invalid";
  expect((await crowded.call("/v1/scorers", { name: "more", scorer: "math" })).status).toBe(413);
  expect((await crowded.call("/v1/endpoints", { name: "more", url })).status).toBe(413);
  await crowded.ok("/v1/endpoints", { name: "key_2", url });
});

test("a key that is sent in the wrong place does not come back", async () => {
  const { key, call } = await newCustomer(platform);
  const { status, text } = await call(`/slime/reward?scorer=math?key=${key}`, { prompt: "", response: "1", label: 1 });
  expect([status, text.includes(key.slice(0, 20))]).toEqual([400, false]);
});

test.for([{ scope: "admin" }, { expires_at: "2020-01-01T00:00:00Z" }, { expires_at: "soon" }, { cap_micros: 0.5 }])(
  "a key with %j is refused",
  async (body) => {
    const { error } = (await (await newCustomer(platform, 0)).call("/v1/keys", body)).body;
    expect(error).toMatchObject({ code: "invalid_request", param: Object.keys(body)[0] });
  },
);
