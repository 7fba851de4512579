import { expect, test, vi } from "vitest";
import { Ledger } from "../../edge/ledger/ledger.ts";
import { LedgerStore } from "../../edge/ledger/ledger-store.ts";
import { verifyLedger } from "../../edge/ledger/verify.ts";
import { checkpoint } from "../support/checkpoints.ts";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { faultyD1 } from "../support/faulty-d1.ts";
import { gatedVerifier } from "../support/gate.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const fake = await startFakeEndpoints();
const data = await dataFolderWith(
  `CREATE TRIGGER no_room BEFORE INSERT ON ledger WHEN NEW.checks = 13
   BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END`,
);
const platform = await startPlatform({ data, args: ["--allow-private-endpoints"] });
const operator = withKey(platform.url, KEY);
const errorOf = async (answer) => [(await answer).status, (await answer).body.error?.code];

test("running work holds its bound, and settles what it cost", async () => {
  const customer = await newCustomer(platform, 100);
  const gate = await gatedVerifier(fake, customer);
  const scoring = customer.ok("/v1/score", gate.request("a", "b", "fail"));
  await gate.reached(3);
  expect(await customer.balance()).toEqual({ balance_micros: 70, held_micros: 30 });
  gate.open();
  const { id, usage } = await scoring;
  expect([usage.cost_micros, await customer.balance()]).toEqual([20, { balance_micros: 80, held_micros: 0 }]);
  expect((await customer.ok("/v1/ledger")).entries).toMatchObject([
    { sequence: 2, kind: "charge", request_id: id, amount_micros: -20, balance_micros: 80, endpoint_calls: 2 },
    { sequence: 1, kind: "credit", amount_micros: 100 },
  ]);
});

test("a request waits while only holds are in its way, and is refused at once when credit is short", async () => {
  const customer = await newCustomer(platform, 30);
  const gate = await gatedVerifier(fake, customer);
  const first = customer.call("/v1/score", gate.request("a", "fail", "fail"));
  await gate.reached(3);
  const waiting = [1, 2].map(() => customer.call("/v1/score", checks(10)));
  expect(await errorOf(customer.call("/v1/score", checks(16)))).toEqual([402, "insufficient_credit"]);
  gate.open();
  expect((await first).status).toBe(200);
  expect((await Promise.all(waiting)).map(({ status }) => status).sort()).toEqual([200, 402]);
  expect(await customer.balance()).toEqual({ balance_micros: 0, held_micros: 0 });
});

test("of many requests at once, exactly those that the credit covers are answered", async () => {
  const customer = await newCustomer(platform, 101);
  const answers = await Promise.all(Array.from({ length: 120 }, () => customer.call("/v1/score", checks(1))));
  expect([200, 402].map((status) => answers.filter((each) => each.status === status).length)).toEqual([50, 70]);
  expect(await customer.balance()).toEqual({ balance_micros: 1, held_micros: 0 });
});

test("work whose bound is beyond the credit runs in slices, and is free if the credit runs out", async () => {
  await operator.ok("/v1/offers", {
    model: checkpoint("llama"),
    name: "acme/chat",
    input_tokens: 1e6,
    cached_tokens: 1e6,
  });
  const groups = Array.from({ length: 40 }, (_, id) => ({ id, prompt: `Question ${id}`, completions: ["Yes", "No"] }));
  const request = { scorer: "acme/chat", groups, advantage: "grpo" };
  const { cost_micros, max_cost_micros } = await operator.ok("/v1/estimate", request);
  const credit = cost_micros + Math.ceil(max_cost_micros / groups.length) + 10;
  expect(credit).toBeLessThan(max_cost_micros / 5);

  const customer = await newCustomer(platform, credit);
  const answer = await customer.ok("/v1/score", request);
  expect([answer.groups, answer.usage.cost_micros]).toEqual([
    (await operator.ok("/v1/score", request)).groups,
    cost_micros,
  ]);
  expect(await errorOf(customer.call("/v1/score", request))).toEqual([402, "insufficient_credit"]);
  expect(await customer.balance()).toEqual({ balance_micros: credit - cost_micros, held_micros: 0 });
});

test("work that the credit plainly does not cover is not begun", async () => {
  const customer = await newCustomer(platform, 100);
  const gate = await gatedVerifier(fake, customer);
  const { scorer, groups } = gate.request("a");
  const request = { scorer, groups: Array(11).fill(groups[0]) };
  expect([await errorOf(customer.call("/v1/score", request)), gate.endpoint.received]).toEqual([
    [402, "insufficient_credit"],
    [],
  ]);
});

test("a request that waited for credit does not run once its key is revoked", async () => {
  const customer = await newCustomer(platform, 10, { max_concurrency: 2 });
  const [gate, leaked] = [await gatedVerifier(fake, customer), await customer.newKey()];
  const first = customer.call("/v1/score", gate.request("fail"));
  await gate.reached(1);
  const waiting = leaked.call("/slime/reward?scorer=text", { prompt: "", response: "a", label: "a" });
  await expect.poll(async () => (await customer.call("/v1/estimate", checks(1))).status, { timeout: 60_000 }).toBe(429);
  await customer.ok(`/v1/keys/${leaked.keyId}`, undefined, { method: "DELETE" });
  gate.open();
  expect([(await first).status, await errorOf(waiting)]).toEqual([200, [401, "unauthorized"]]);
});

test("a suspension does not wait behind the account's scoring", async () => {
  const customer = await newCustomer(platform);
  const gate = await gatedVerifier(fake, customer);
  const scoring = Array.from({ length: 40 }, () => customer.call("/v1/score", gate.request("a".repeat(250_000))));
  await gate.reached(33);
  await operator.ok(`/v1/accounts/${customer.id}`, { suspended: true });
  gate.open();
  expect((await Promise.all(scoring)).filter(({ status }) => status === 403)).toHaveLength(7);
});

test("reading the balance does not make the holds beside it read again", async () => {
  const database = faultyD1();
  database.exec(account("a").join(";"));
  const calls = [];
  const ledger = new Ledger(
    new LedgerStore(
      database.connect((call) => calls.push(call)),
      "a",
    ),
  );
  const answer = async () => {
    const call = await vi.waitUntil(() => calls.shift());
    call.resolve(call.land().value);
  };
  await Promise.all([ledger.balance(), answer()]);
  const reading = ledger.balance();
  const ask = { spender: { id: "key_a", cap_micros: null }, mostMicros: 5, leastMicros: 5, onExpiry() {} };
  const hold = await ledger.hold(ask, new AbortController().signal);
  await answer();
  expect([await reading, calls]).toEqual([{ balance_micros: 999_995, held_micros: 5 }, []]);
  ledger.release(hold);
});

test("a caller that hangs up frees its hold, and is not charged", async () => {
  const customer = await newCustomer(platform, 100);
  const gate = await gatedVerifier(fake, customer);
  const caller = new AbortController();
  const scoring = customer.call("/v1/score", gate.request("a"), { signal: caller.signal }).catch(() => "left");
  await gate.reached(1);
  caller.abort();
  await Promise.all([scoring, fake.until(() => gate.endpoint.open === 0)]);
  expect(await customer.balance()).toEqual({ balance_micros: 100, held_micros: 0 });
});

test("a charge that cannot be stored gives no answer, and the ledger goes on", async () => {
  const customer = await newCustomer(platform, 100);
  const { status, body } = await customer.call("/v1/score", checks(13));
  expect([status, body.error.code, body.groups]).toEqual([507, "storage_failed", undefined]);
  await customer.ok("/v1/score", checks(1));
  expect(await customer.balance()).toEqual({ balance_micros: 98, held_micros: 0 });
});

test("a reference is entered once, and a debit never overdraws", async () => {
  const { id, balance } = await newCustomer(platform, 0);
  const send = (kind: string, amount_micros: unknown, reference?: string) =>
    operator.call(`/v1/accounts/${id}/${kind}`, { amount_micros, reference });
  const credits = await Promise.all([1, 2, 3, 4].map(() => send("credits", 50, "invoice 7")));
  for (const { body } of credits) expect(body).toEqual(credits[0].body);
  expect(await errorOf(send("credits", 60, "invoice 7"))).toEqual([409, "idempotency_conflict"]);
  expect(await errorOf(send("debits", 51))).toEqual([402, "insufficient_credit"]);
  expect(await errorOf(send("credits", 1e15))).toEqual([413, "limit_exceeded"]);
  for (const amount of [0, -5, 1.5, "5", null, 1e16]) expect((await send("credits", amount)).status).toBe(400);
  expect((await send("debits", 20)).body).toMatchObject({ kind: "debit", amount_micros: -20, balance_micros: 30 });
  expect(await balance()).toEqual({ balance_micros: 30, held_micros: 0 });
  expect((await operator.call("/v1/accounts/acct_absent/credits", { amount_micros: 1 })).status).toBe(404);
});

test("the ledger is read in pages, and every account adds up", async () => {
  const customer = await newCustomer(platform);
  for (let count = 1; count <= 4; count++) await customer.ok("/v1/score", checks(count));
  const first = await customer.ok("/v1/ledger?limit=3");
  const second = await customer.ok(`/v1/ledger?limit=3&before=${first.next}`);
  expect([...first.entries, ...second.entries].map(({ checks }) => checks)).toEqual([4, 3, 2, 1, 0]);
  expect(second.next).toBe(null);
  for (const { id, credit_micros } of (await operator.ok("/v1/accounts")).accounts) {
    const found = await operator.ok(`/v1/accounts/${id}/ledger/verification`);
    expect([found.problems, found.credits_micros - found.charges_micros]).toEqual([[], credit_micros]);
  }
});

const entry = (sequence: number, amount: number, balance: number) =>
  `INSERT INTO ledger VALUES ('a', ${sequence}, 'charge', ${amount}, ${balance}, '2026-01-02', '', NULL, NULL, 'key_a', 'text', 1, 0, 0, 1, 0, 0)`;

test.for([
  ["UPDATE ledger SET amount_micros = 5", /append-only/],
  ["DELETE FROM ledger", /append-only/],
  [entry(2, -1, 1_000_000), /does not follow/],
  [entry(3, -1, 999_999), /does not follow/],
  [entry(2, -1_000_001, -1), /never_below_zero/],
] as const)("D1 itself refuses %s", async ([statement, message]) => {
  await expect(dataFolderWith(...account("a"), statement)).rejects.toThrow(message);
});

test.for([
  ["UPDATE ledger SET amount_micros = -3 WHERE sequence = 2", /balance of entry 2 /],
  ["DELETE FROM ledger WHERE sequence = 2", /last sequence number is 3, and the entries give 2/],
  ["UPDATE usage_days SET checks = 9", /usage's checks is 9, and the entries give 2/],
  ["UPDATE api_keys SET spent_micros = 0", /spending of key_a is 0, and the entries give 4/],
] as const)("verification notices %s", async ([damage, problem]) => {
  const { exec, sound } = faultyD1();
  exec([...account("a"), entry(2, -2, 999_998), entry(3, -2, 999_996)].join(";"));
  expect((await verifyLedger(sound, "a")).problems).toEqual([]);
  exec(`DROP TRIGGER ledger_is_never_changed; DROP TRIGGER ledger_is_never_shortened; ${damage}`);
  expect((await verifyLedger(sound, "a")).problems).toContainEqual(expect.stringMatching(problem));
});
