import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { verifyLedger } from "../../edge/ledger/verify.ts";
import { seededRandom } from "../support/random.ts";
import { Simulation } from "./simulation.ts";

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date", "performance"], now: 0 });
  vi.spyOn(console, "error").mockImplementation(() => {});
});
afterEach(() => vi.useRealTimers());

const EVENTS = [
  ...["answer", "repeated answer", "waiting", "cancelled", "insufficient_credit", "spending_cap_reached"],
  ...["crash", "lost call", "lost answer", "timeout", "late write landed", "late write refused", "storage_failed"],
  ...["worker_unavailable", "expired hold tried to settle"],
];

test.for([1, 2, 3, 4])("30,000 operations with crashes, duplicates and timeouts add up, from seed %i", async (seed) => {
  const simulation = new Simulation(seededRandom(seed));
  const { model } = simulation;
  for (let operation = 1; operation <= 30_000; operation++) {
    await simulation.step();
    if (operation % 100 > 0) continue;
    const { balance_micros, held_micros, holds } = await simulation.standing();
    expect(balance_micros).toBeGreaterThanOrEqual(0);
    expect(balance_micros + model.charges + held_micros).toBe(model.credits);
    // A late write can take money that is held. That work is then refused when it settles.
    expect(held_micros).toBe(Math.min(holds, model.credits - model.charges));
  }

  expect(await simulation.finishAll()).toBe(0);
  expect(await simulation.standing()).toEqual({
    balance_micros: model.credits - model.charges,
    held_micros: 0,
    holds: 0,
  });
  expect(await verifyLedger(simulation.database.sound, "operator")).toEqual({
    entries: model.sequence,
    credits_micros: model.credits,
    charges_micros: model.charges,
    credit_micros: model.credits - model.charges,
    problems: [],
  });
  expect(EVENTS.filter((event) => !simulation.seen.has(event))).toEqual([]);
  expect(model.sequence).toBeGreaterThan(1000);
});
