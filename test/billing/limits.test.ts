import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Admission } from "../../edge/account/admission.ts";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { gatedVerifier } from "../support/gate.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const fake = await startFakeEndpoints();
const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const operator = withKey(platform.url, KEY);
const SAMPLE = { prompt: "", response: "a", label: "a" };
const refusalOf = ({ status, body, headers }) => [status, body.error.code, Number(headers.get("retry-after")) >= 1];
afterEach(() => vi.useRealTimers());

test("past its rate an account gets 429, or on a trainer's route 503, and others are served", async () => {
  const customer = await newCustomer(platform, 100, { requests_per_minute: 1, queue_timeout_ms: 10 });
  await customer.ok("/v1/score", checks(1));
  expect(refusalOf(await customer.call("/v1/score", checks(1)))).toEqual([429, "rate_limited", true]);
  expect(refusalOf(await customer.call("/slime/reward?scorer=text", SAMPLE))).toEqual([503, "overloaded", true]);
  expect((await customer.balance()).balance_micros).toBe(98);
  await (await newCustomer(platform)).ok("/v1/score", checks(1));
});

test("at its limit of requests at once, a trainer's wait their turn", async () => {
  const customer = await newCustomer(platform, 1000, { max_concurrency: 2 });
  const gate = await gatedVerifier(fake, customer);
  const rewards = Array.from({ length: 12 }, () => customer.ok(gate.trainerPath, SAMPLE));
  await gate.reached(2);
  expect(refusalOf(await customer.call("/v1/score", checks(1)))).toEqual([429, "rate_limited", true]);
  expect(await customer.balance()).toEqual({ balance_micros: 980, held_micros: 20 });
  gate.open();
  expect([(await Promise.all(rewards)).length, gate.endpoint.mostOpen]).toEqual([12, 2]);
});

test("a trainer's request that waits too long gets 503, and a raised limit lets waiting ones in", async () => {
  const customer = await newCustomer(platform, 1000, { max_concurrency: 1, queue_timeout_ms: 50 });
  const gate = await gatedVerifier(fake, customer);
  const first = customer.ok(gate.trainerPath, SAMPLE);
  await gate.reached(1);
  expect(refusalOf(await customer.call(gate.trainerPath, SAMPLE))).toEqual([503, "overloaded", true]);
  await operator.ok(`/v1/accounts/${customer.id}`, { queue_timeout_ms: 100_000 });
  const second = customer.ok(gate.trainerPath, SAMPLE);
  await operator.ok(`/v1/accounts/${customer.id}`, { max_concurrency: 2 });
  await gate.reached(2);
  gate.open();
  await Promise.all([first, second]);
});

test("whatever arrives, both limits hold, the queue keeps its order, and all get an outcome", async () => {
  const arrival = fc.record({ afterMs: fc.nat(4000), takesMs: fc.nat(9000), queues: fc.boolean() });
  const limits = fc.record({
    requests_per_minute: fc.integer({ min: 1, max: 30 }),
    max_concurrency: fc.integer({ min: 1, max: 4 }),
    queue_timeout_ms: fc.nat(90_000),
  });
  const property = fc.asyncProperty(
    limits,
    fc.array(arrival, { maxLength: 60, size: "max" }),
    async (set, arrivals) => {
      vi.useFakeTimers({ now: 0 });
      const admission = new Admission();
      const begun: { index: number; at: number }[] = [];
      let [running, ended] = [0, 0];
      const outcomes = [];
      for (const [index, { afterMs, takesMs, queues }] of arrivals.entries()) {
        await vi.advanceTimersByTimeAsync(afterMs);
        const arrivedAt = Date.now();
        const serve = async () => {
          const endTurn = await admission.enter(set, queues, new AbortController().signal);
          begun.push({ index, at: Date.now() });
          expect(++running).toBeLessThanOrEqual(set.max_concurrency);
          expect(Date.now() - arrivedAt).toBeLessThanOrEqual(queues ? set.queue_timeout_ms : 0);
          await new Promise((resolve) => setTimeout(resolve, takesMs));
          running--;
          endTurn();
        };
        const refused = (error) => expect(error.code).toBe(queues ? "overloaded" : "rate_limited");
        outcomes.push(
          serve()
            .catch(refused)
            .finally(() => ended++),
        );
      }
      await vi.runAllTimersAsync();
      expect(ended).toBe(arrivals.length);
      await Promise.all(outcomes);
      expect(begun).toEqual(begun.toSorted((a, b) => a.index - b.index));
      for (const [first, { at }] of begun.entries()) {
        const excess = begun
          .slice(first)
          .map((later, count) => count + 1 - set.requests_per_minute * (1 + (later.at - at) / 60_000));
        expect(Math.max(...excess)).toBeLessThan(1e-6);
      }
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 100 });
});

test("a request that comes back after Retry-After is let in", async () => {
  vi.useFakeTimers({ now: 0 });
  const admission = new Admission();
  const limits = { requests_per_minute: 7, max_concurrency: 99, queue_timeout_ms: 0 };
  const enter = () => admission.enter(limits, false, new AbortController().signal);
  for (let count = 0; count < 7; count++) await enter();
  await expect(enter()).rejects.toMatchObject({ retryAfterSeconds: 9 });
  vi.advanceTimersByTime(9000);
  await enter();
});
