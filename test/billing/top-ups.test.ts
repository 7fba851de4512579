import { readFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { fromStripeAmount, toStripeAmount } from "../../edge/payments/currencies.ts";
import { MIB } from "../../shared/limits.ts";
import { MAX_MICROS } from "../../shared/schemas/ledger.ts";
import { type Environment, isolated } from "../support/command.ts";
import {
  deliver,
  eventOf,
  type FakeSession,
  nowInSeconds,
  SECRET_KEY,
  signatureOf,
  startFakeStripe,
  stripeError,
  WEBHOOK_SECRET,
} from "../support/fake-stripe.ts";
import { KEY, startPlatform, type TestPlatform } from "../support/platform.ts";
import { descendants } from "../support/processes.ts";

const stripe = await startFakeStripe();
afterAll(() => stripe.close());
const platformWith = (variables: Environment, data?: string) =>
  startPlatform({ env: isolated({ ...stripe.variables, ...variables }), data });
const platform = await platformWith({});

const TWENTY = { amount_micros: 20_000_000 };
const CREDITED = { status: 200, body: { credited: true } };
const IGNORED = { status: 200, body: { credited: false, reason: expect.any(String) } };
const SUCCEEDED = "checkout.session.async_payment_succeeded";
const send = (body: string, signature?: string | null) => deliver(platform.url, body, signature);

async function newCustomer(on: TestPlatform = platform) {
  const { id, key } = (await on.call("/v1/accounts", { name: "customer" })).body;
  const topUp = (body: object = TWENTY) => on.call("/v1/top-ups", body, { key });
  return {
    id,
    key,
    topUp,
    balance: async () => (await on.call("/v1/balance", undefined, { key })).body.balance_micros,
    entries: async () => (await on.call("/v1/ledger", undefined, { key })).body.entries,
    async paidSession(body: object = TWENTY): Promise<FakeSession> {
      return { ...(stripe.sessions.get((await topUp(body)).body.id) as FakeSession), payment_status: "paid" };
    },
  };
}

describe("a top-up", () => {
  test("gives Stripe's page, and credits nothing yet", async () => {
    const customer = await newCustomer();
    const pages = {
      success_url: "https://a.invalid/{CHECKOUT_SESSION_ID}?x&mode=setup",
      cancel_url: "http://b.invalid",
    };
    const { body } = await customer.topUp({ ...TWENTY, ...pages });
    const { id, url, expires_at, amount_total } = stripe.sessions.get(body.id) as FakeSession;
    expect(body).toEqual({ id, url, ...TWENTY, currency: "usd", expires_at: new Date(expires_at * 1e3).toISOString() });
    expect(amount_total).toBe(2000);
    expect(stripe.requests.at(-1)).toMatchObject({
      headers: { authorization: `Bearer ${SECRET_KEY}` },
      fields: { ...pages, mode: "payment", "payment_intent_data[metadata][rewardline_account]": customer.id },
    });
    expect(await customer.balance()).toBe(0);
  });

  test("lands on the platform's own page by default", async () => {
    await (await newCustomer()).topUp({ ...TWENTY, success_url: null });
    const landing = `${stripe.requests.at(-1)?.fields.success_url}`;
    expect(landing).toBe(`${platform.url}/stripe/thanks`);
    expect(await (await fetch(landing)).text()).toContain("Thank you");
  });

  test("is refused to the operator, to a narrow key and for bad fields, without a call to Stripe", async () => {
    const { key, topUp } = await newCustomer();
    const narrow = (await platform.call("/v1/keys", { name: "trainer", scope: "score" }, { key })).body.key;
    const calls = stripe.requests.length;
    for (const key of [KEY, narrow]) expect((await platform.call("/v1/top-ups", TWENTY, { key })).status).toBe(403);
    expect((await topUp({ amount_micros: 1_005_000 })).body.error).toMatchObject({
      param: "amount_micros",
      message: expect.stringContaining("steps of 0.01 USD"),
    });
    expect((await topUp({ ...TWENTY, cancel_url: "javascript:back()" })).body.error.param).toBe("cancel_url");
    expect(stripe.requests).toHaveLength(calls);
  });

  test.for([
    [10_000, "at least $0.50"],
    [MAX_MICROS, "no more than $999,999.99"],
  ] as const)("of %i gets Stripe's own limit", async ([amount_micros, limit]) => {
    expect(await (await newCustomer()).topUp({ amount_micros })).toMatchObject({
      status: 400,
      body: { error: { param: "amount_micros", message: expect.stringContaining(limit) } },
    });
  });

  test("makes one session for an Idempotency-Key, though Stripe's answers are lost", async () => {
    const [first, second] = [await newCustomer(), await newCustomer()];
    const post = async (key: string) => {
      const headers = { authorization: `Bearer ${key}`, "idempotency-key": "one" };
      const body = JSON.stringify(TWENTY);
      return (await fetch(`${platform.url}/v1/top-ups`, { method: "POST", headers, body })).json();
    };
    const before = stripe.sessions.size;
    stripe.nextReplies.push("hang up", "hang up");
    expect((await post(first.key)).error.code).toBe("stripe_unavailable");
    const made = await post(first.key);
    expect(await post(first.key)).toEqual(made);
    expect([...stripe.sessions.keys()].slice(before)).toEqual([made.id]);
    expect((await post(second.key)).url).not.toBe(made.url);
  });

  test.for([
    [401, "SECRET_KEY on Cloudflare) was refused"],
    [403, "lacks the permission"],
    [400, "the log has the reason"],
  ] as const)("shows and logs no part of the key after Stripe's %i", async ([status, remedy]) => {
    const customer = await newCustomer();
    stripe.nextReplies.push(stripeError(status, `Not with the key sk_test_*******${SECRET_KEY.slice(-4)}`));
    const { error } = (await customer.topUp()).body;
    expect(error).toMatchObject({ code: "top_ups_unavailable", message: expect.stringContaining(remedy) });
    await platform.printed(new RegExp(`${error.request_id}.* ${status} .*\n`), "stderr");
    expect(error.message + platform.output.stderr).not.toContain(SECRET_KEY.slice(-4));
  });
});

describe("the webhook", () => {
  test("credits each payment once, however many deliveries come together or later", async () => {
    const customer = await newCustomer();
    const sessions = [await customer.paidSession(), await customer.paidSession({ amount_micros: 1_230_000 })];
    const events = sessions.flatMap((session) => [eventOf(session), eventOf(session, SUCCEEDED)]);
    const answers = await Promise.all([...events, ...events, ...events].map((event) => send(event)));
    expect([...answers, await send(events[0])]).toEqual(Array(13).fill(CREDITED));
    expect(await customer.balance()).toBe(21_230_000);
    const entries = await customer.entries();
    expect(entries).toHaveLength(2);
    for (const { id, payment_intent } of sessions) {
      const entry = { reference: `stripe:${id}`, note: `Stripe payment ${payment_intent}` };
      expect(entries).toContainEqual(expect.objectContaining(entry));
    }
  });

  test("credits a delayed payment when it succeeds, in whatever order the events come", async () => {
    const customer = await newCustomer();
    const paid = await customer.paidSession();
    const unpaid = { ...paid, payment_status: "unpaid" };
    for (const type of ["completed", "async_payment_failed", "expired"]) {
      expect(await send(eventOf(unpaid, `checkout.session.${type}`))).toEqual(IGNORED);
    }
    expect(await customer.balance()).toBe(0);
    expect(await send(eventOf(paid, SUCCEEDED))).toEqual(CREDITED);
    expect(await send(eventOf(unpaid))).toEqual(IGNORED);
    expect(await customer.balance()).toBe(20_000_000);
  });

  test("refuses what Stripe did not sign lately, and tells nothing of the secret", async () => {
    const customer = await newCustomer();
    const event = eventOf(await customer.paidSession(), undefined, { description: "Zoë's ¥" });
    const wrong = signatureOf(event, { secret: "whsec_other" });
    const stale = signatureOf(event, { seconds: nowInSeconds() - 3600 });
    const hinted = `${wrong},secret=whsec_****abcd`;
    for (const signature of [null, "nonsense", "t=1,v1", wrong, stale, hinted, signatureOf(`${event} `)]) {
      const { status, body } = await send(event, signature);
      expect([status, body.error.code]).toEqual([400, "invalid_signature"]);
      expect(body.error.message + platform.output.stderr).not.toContain(WEBHOOK_SECRET.slice(-4));
    }
    expect((await send(event.padEnd(MIB + 1))).status).toBe(413);
    expect(await customer.balance()).toBe(0);
    // While a secret is being rolled, an event has a signature by each.
    expect(await send(event, `${signatureOf(event)},${wrong.split(",")[1]}`)).toEqual(CREDITED);
  });

  test("accepts and ignores what is not this platform's", async () => {
    const customer = await newCustomer();
    const paid = await customer.paidSession();
    for (const event of [
      eventOf({ ...paid, metadata: null }),
      eventOf({ ...paid, metadata: { account: customer.id } }),
      eventOf({ ...paid, metadata: { rewardline_account: "acct_of_another_platform" }, currency: "eur" }),
      eventOf({ ...paid, metadata: { rewardline_account: "operator" } }),
      eventOf({ ...paid, mode: "subscription" }),
      eventOf({ ...paid, livemode: true }),
      eventOf({ ...paid, payment_status: "no_payment_required" }),
      eventOf(paid, undefined, { account: "acct_connected" }),
      eventOf(paid, "charge.refunded"),
      JSON.stringify({ object: "v2.core.event", type: "v2.core.event_destination.ping" }),
    ]) {
      expect(await send(event), event).toEqual(IGNORED);
    }
    expect(await customer.entries()).toEqual([]);
  });

  test.for([
    ["a discount", 1500, 15_000_000],
    ["added tax", 2400, 20_000_000],
  ] as const)("gives no credit for %s", async ([, amount_total, micros]) => {
    const customer = await newCustomer();
    await send(eventOf({ ...(await customer.paidSession()), amount_total }));
    expect(await customer.balance()).toBe(micros);
  });

  test("credits a suspended account", async () => {
    const customer = await newCustomer();
    const paid = await customer.paidSession();
    await platform.call(`/v1/accounts/${customer.id}`, { suspended: true });
    expect((await customer.topUp()).body.error.code).toBe("account_suspended");
    expect(await send(eventOf(paid))).toEqual(CREDITED);
    expect(await customer.balance()).toBe(20_000_000);
  });

  test("fails while the ledger refuses the credit, so that Stripe sends it again", async () => {
    const customer = await newCustomer();
    const event = eventOf(await customer.paidSession());
    await platform.call(`/v1/accounts/${customer.id}/credits`, { amount_micros: MAX_MICROS });
    expect((await send(event)).status).toBeGreaterThanOrEqual(400);
    await platform.call(`/v1/accounts/${customer.id}/debits`, { amount_micros: MAX_MICROS });
    expect(await send(event)).toEqual(CREDITED);
    expect(await customer.balance()).toBe(20_000_000);
  });

  test("fails for a payment in another currency, until the operator has entered it", async () => {
    const customer = await newCustomer();
    const paid = { ...(await customer.paidSession()), currency: "jpy" };
    const reference = `stripe:${paid.id}`;
    const refusal = { code: "payment_not_credited", message: expect.stringContaining(reference) };
    expect(await send(eventOf(paid))).toMatchObject({ status: 409, body: { error: refusal } });
    await platform.call(`/v1/accounts/${customer.id}/credits`, { amount_micros: 13_000_000, reference });
    expect(await send(eventOf(paid))).toEqual(CREDITED);
    expect(await customer.balance()).toBe(13_000_000);
  });
});

describe("the settings", () => {
  test("a live platform in yen credits no test payment, and a live one once across a crash", async () => {
    const variables = {
      REWARDLINE_STRIPE_SECRET_KEY: "rk_live_madeUp",
      REWARDLINE_STRIPE_CURRENCY: "JPY",
      REWARDLINE_STRIPE_SUCCESS_URL: "https://shop.invalid/thanks",
    };
    const live = await platformWith(variables);
    const customer = await newCustomer(live);
    const paid = await customer.paidSession({ amount_micros: 500_000_000 });
    expect(paid).toMatchObject({ currency: "jpy", amount_total: 500 });
    expect(stripe.requests.at(-1)?.fields.success_url).toBe("https://shop.invalid/thanks");
    expect(await deliver(live.url, eventOf({ ...paid, id: "cs_test_1", livemode: false }))).toEqual(IGNORED);
    expect(await deliver(live.url, eventOf(paid))).toEqual(CREDITED);
    await live.stop("SIGKILL");

    const again = await platformWith(variables, live.data);
    const balance = async () => (await again.call(`/v1/accounts/${customer.id}/balance`)).body.balance_micros;
    expect(await balance()).toBe(500_000_000);
    expect(await deliver(again.url, eventOf(paid))).toEqual(CREDITED);
    expect(await balance()).toBe(500_000_000);
    await again.stop();
  });

  const unprefixed = { STRIPE_SECRET_KEY: SECRET_KEY, STRIPE_WEBHOOK_SECRET: WEBHOOK_SECRET };
  test.for([
    ["takes no payments", { REWARDLINE_STRIPE_SECRET_KEY: "", REWARDLINE_STRIPE_WEBHOOK_SECRET: "", ...unprefixed }],
    ["WEBHOOK_SECRET on Cloudflare) is not set", { REWARDLINE_STRIPE_WEBHOOK_SECRET: " " }],
    ["neither a secret key", { REWARDLINE_STRIPE_SECRET_KEY: "pk_test_madeUp" }],
    ["a host and port alone", { REWARDLINE_STRIPE_API_URL: `${stripe.url}/proxy` }],
  ] as const)("that are wanting give a remedy: %s", async ([cause, variables]) => {
    const wanting = await platformWith(variables);
    const calls = stripe.requests.length;
    for (const { status, body } of [await (await newCustomer(wanting)).topUp(), await deliver(wanting.url, "{}")]) {
      expect([status, body.error.code]).toEqual([422, "top_ups_unavailable"]);
      expect(body.error.message).toContain(cause);
      expect(body.error.message).toContain("add credit by hand");
    }
    expect(stripe.requests).toHaveLength(calls);
    await wanting.stop();
  });

  test.runIf(process.platform === "linux")("do not reach the worker", () => {
    const [worker] = descendants(platform.pid, "worker.js");
    const environment = readFileSync(`/proc/${worker}/environ`, "utf8");
    const found = ["REWARDLINE_WORKER", SECRET_KEY, WEBHOOK_SECRET].filter((text) => environment.includes(text));
    expect(found).toEqual(["REWARDLINE_WORKER"]);
  });
});

test.for([
  ["eur", 5_100_000, 510, 1000],
  ["huf", 5_100_000, 510, 1000],
  ["kwd", 5_100_000, 5100, 1000],
  ["krw", 5_000_000, 5, 100_000],
  ["isk", 5_000_000, 500, 100_000],
  ["ugx", 5_000_000, 500, 100_000],
] as const)("%s has Stripe's units", ([currency, micros, amount, tooFineMicros]) => {
  expect([toStripeAmount(micros, currency), fromStripeAmount(amount, currency)]).toEqual([amount, micros]);
  expect(() => toStripeAmount(micros + tooFineMicros, currency)).toThrow("Give a multiple of");
});
