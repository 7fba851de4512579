// These wait out a hold's real minute.
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { checks, newCustomer } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { gatedVerifier } from "../support/gate.ts";
import { startPlatform } from "../support/platform.ts";
import { descendants } from "../support/processes.ts";
import { startEdge, startWorker } from "../support/workers.ts";

const fake = await startFakeEndpoints();

async function startWork() {
  const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
  const customer = await newCustomer(platform, 100);
  const gate = await gatedVerifier(fake, customer);
  const scoring = customer.call("/v1/score", gate.request("a"));
  await gate.reached(1);
  return { platform, customer, gate, scoring };
}

test.concurrent("work that runs for longer than a hold lasts renews it", async ({ expect }) => {
  const { customer, gate, scoring } = await startWork();
  await sleep(75_000);
  expect(await customer.balance()).toEqual({ balance_micros: 90, held_micros: 10 });
  gate.open();
  expect((await scoring).body.usage.cost_micros).toBe(10);
});

test.concurrent("the hold of a frozen worker's work expires, and never settles", async ({ expect }) => {
  const { platform, customer, gate, scoring } = await startWork();
  const [worker] = descendants(platform.pid, "worker.js");
  process.kill(worker, "SIGSTOP");
  const saving = customer.call("/v1/scorers", { name: "holds-nothing", scorer: "math" });
  const [answer, saved] = await Promise.all([scoring, saving]).finally(() => process.kill(worker, "SIGCONT"));
  expect(saved.status).toBe(503);
  expect([answer.status, answer.body.error.message]).toEqual([503, expect.stringMatching(/not charged/)]);
  gate.open();
  await customer.ok("/v1/score", gate.request("b"));
  expect(await customer.balance()).toEqual({ balance_micros: 90, held_micros: 0 });
});

test.concurrent("a hold lasts through a cold start that is longer than it", async ({ expect }) => {
  const gone = await startWorker();
  await gone.stop();
  const customer = await newCustomer(await startEdge([gone.url]), 100);
  const scoring = customer.ok("/v1/score", checks(1));
  await sleep(75_000);
  await startWorker({ at: gone.url });
  expect((await scoring).usage.cost_micros).toBe(2);
  expect(await customer.balance()).toEqual({ balance_micros: 98, held_micros: 0 });
});
