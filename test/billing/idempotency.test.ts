import { afterEach, expect, test, vi } from "vitest";
import { KeptAnswers } from "../../edge/idempotency/kept-answers.ts";
import { LedgerStore } from "../../edge/ledger/ledger-store.ts";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { faultyD1 } from "../support/faulty-d1.ts";
import { gatedVerifier } from "../support/gate.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const fake = await startFakeEndpoints();
const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const operator = withKey(platform.url, KEY);
const under = (key: string, signal?: AbortSignal) => ({ headers: { "idempotency-key": key }, signal });
afterEach(() => vi.useRealTimers());

test("duplicates at once, and later, get one computation, one charge and the same bytes", async () => {
  const customer = await newCustomer(platform, 10);
  const gate = await gatedVerifier(fake, customer);
  const send = () => customer.call("/v1/score", gate.request("a"), under("k"));
  const sending = Array.from({ length: 20 }, send);
  await gate.reached(1);
  expect((await customer.call("/v1/score", checks(1), under("k"))).status).toBe(409);
  gate.open();
  const answers = [...(await Promise.all(sending)), await send()];
  expect(new Set(answers.map(({ status, text }) => `${status} ${text}`))).toEqual(new Set([`200 ${answers[0].text}`]));
  expect(answers.filter(({ headers }) => !headers.has("idempotent-replayed"))).toHaveLength(1);
  expect([gate.endpoint.received.length, await customer.balance()]).toEqual([1, { balance_micros: 0, held_micros: 0 }]);
});

test("a key is for one request of one account", async () => {
  const [first, second] = await Promise.all([newCustomer(platform), newCustomer(platform)]);
  const sample = { prompt: "", response: "a", label: "a" };
  await first.ok("/slime/reward?scorer=text", sample, under("k"));
  const others = [
    ["/slime/reward?scorer=text", { ...sample, response: "b" }],
    ["/slime/reward?scorer=math", sample],
    ["/v1/score", checks(1)],
  ] as const;
  for (const [path, body] of others) {
    expect((await first.call(path, body, under("k"))).body.error.code).toBe("idempotency_conflict");
  }
  expect((await second.ok("/v1/score", checks(1), under("k"))).usage.cost_micros).toBe(2);
  expect((await first.call("/v1/score", checks(1), under("k".repeat(256)))).status).toBe(400);
  await first.ok("/v1/score", checks(1), under("k".repeat(255)));
});

test("an error is not kept", async () => {
  const customer = await newCustomer(platform, 0);
  expect((await customer.call("/v1/score", checks(1), under("k"))).status).toBe(402);
  await operator.ok(`/v1/accounts/${customer.id}/credits`, { amount_micros: 2 });
  await customer.ok("/v1/score", checks(1), under("k"));
});

test("work goes on for a duplicate when its first caller leaves, and stops when all have", async () => {
  const customer = await newCustomer(platform, 100);
  const gate = await gatedVerifier(fake, customer);
  const send = (caller?: AbortController) =>
    customer.call("/v1/score", gate.request("a"), under("k", caller?.signal)).catch(() => undefined);
  const [first, second] = [new AbortController(), new AbortController()];
  void send(first);
  await gate.reached(1);
  first.abort();
  await fake.until(() => gate.endpoint.open === 0);

  void send(second);
  await gate.reached(2);
  const duplicate = send();
  // The duplicate has been admitted once a limit of three at once refuses a fourth.
  await operator.ok(`/v1/accounts/${customer.id}`, { max_concurrency: 3 });
  const blocker = customer.call("/v1/score", gate.request("b"));
  await gate.reached(3);
  await expect.poll(async () => (await customer.call("/v1/estimate", checks(1))).status, { timeout: 60_000 }).toBe(429);
  second.abort();
  await customer.balance();
  gate.open();
  expect([(await duplicate)?.status, (await blocker).status, gate.endpoint.received.length]).toEqual([200, 200, 3]);
  expect(await customer.balance()).toEqual({ balance_micros: 80, held_micros: 0 });
});

test("accounts, keys and credits are made once", async () => {
  const twice = async (caller, path: string, body: object) => {
    const [first, second] = await Promise.all([1, 2].map(() => caller.ok(path, body, under(`once ${path}`))));
    expect([second, await caller.ok(path, body, under(`once ${path}`))]).toEqual([first, first]);
    return first;
  };
  const { id, key } = await twice(operator, "/v1/accounts", { name: "Once" });
  const customer = withKey(platform.url, key);
  await twice(operator, `/v1/accounts/${id}/credits`, { amount_micros: 5 });
  await twice(customer, "/v1/keys", {});
  const { accounts } = await operator.ok("/v1/accounts");
  expect(accounts.filter(({ name }) => name === "Once")).toMatchObject([{ credit_micros: 5 }]);
  expect((await customer.ok("/v1/keys")).keys).toHaveLength(2);

  const other = await newCustomer(platform, 0);
  const sameKey = under(`once /v1/accounts/${id}/credits`);
  expect((await operator.call(`/v1/accounts/${other.id}/credits`, { amount_micros: 5 }, sameKey)).status).toBe(409);
});

test("answers small and large outlive a kill", async () => {
  const first = await startPlatform();
  const customer = await newCustomer(first);
  const send = (caller) => Promise.all([1, 3000].map((n) => caller.ok("/v1/score", checks(n), under(`${n}`))));
  const answers = await send(customer);
  await first.stop("SIGKILL");
  const again = withKey((await startPlatform({ data: first.data })).url, customer.key);
  expect(await send(again)).toEqual(answers);
  expect((await again.balance()).balance_micros).toBe(1_000_000 - 2 * 3001);
});

test("answers are deleted after a day, with any blob whose row was never written", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 0, 1) });
  const blobs = new Map<string, string>();
  const BLOBS = {
    put: async (name: string, text: string) => blobs.set(name, text),
    list: async () => ({ objects: [...blobs.keys()].sort().map((key) => ({ key })) }),
    delete: async (names: string[]) => names.map((name) => blobs.delete(name)),
  };
  const DB = faultyD1().sound;
  const kept = new KeptAnswers({ DB, BLOBS } as never, "a");
  const rowFor = (id: string, size: number) => kept.rowFor("x".repeat(size), { id, requestHash: "", isSecret: false });
  const keep = async (...rows) =>
    new LedgerStore(DB, "a").append({ entries: [], answers: await Promise.all(rows), statements: [] });
  const left = async () => [
    await kept.sweep(),
    ...(await Promise.all(["0", "large", "late"].map((id) => kept.find(id)))),
  ];
  await keep(rowFor("large", 20_000), ...Array.from({ length: 1500 }, (_, id) => rowFor(`${id}`, 1)));
  await rowFor("unwritten", 20_000);

  vi.setSystemTime(Date.UTC(2026, 0, 1, 23, 59));
  await keep(rowFor("late", 20_000));
  expect([(await left()).map(Boolean), blobs.size]).toEqual([[true, true, true, true], 3]);
  vi.setSystemTime(Date.UTC(2026, 0, 2, 0, 1));
  expect([(await left()).map(Boolean), blobs.size]).toEqual([[true, false, false, true], 1]);
  vi.setSystemTime(Date.UTC(2026, 0, 3));
  expect([(await left()).map(Boolean), blobs.size]).toEqual([[false, false, false, false], 0]);
});
