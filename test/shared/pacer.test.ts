import { afterEach, expect, test, vi } from "vitest";
import { Pacer } from "../../shared/pacer.ts";

afterEach(() => vi.useRealTimers());

test("a batch leaves at once when it is the first or is full, and otherwise a gap after the last", () => {
  vi.useFakeTimers({ now: 0 });
  const sentAt: number[] = [];
  let isFull = false;
  const pacer = new Pacer(
    20,
    () => isFull,
    () => sentAt.push(Date.now()),
  );
  for (const [at, fills] of [
    [0, false],
    [5, false],
    [15, false],
    [25, false],
    [30, true],
    [100, false],
  ] as const) {
    vi.advanceTimersByTime(at - Date.now());
    isFull = fills;
    pacer.nudge();
  }
  vi.runAllTimers();
  expect(sentAt).toEqual([0, 20, 30, 100]);
});
