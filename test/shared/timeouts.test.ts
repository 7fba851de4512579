import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Timeouts } from "../../shared/timeouts.ts";

afterEach(() => vi.useRealTimers());

const delay = fc.oneof(fc.nat(30), fc.nat(5000));
const plan = fc.record({ afterMs: delay, ms: delay, repeats: fc.boolean(), cancelledAfterMs: delay });

test("timeouts and intervals ring when the runtime's own would", () => {
  const property = fc.property(fc.array(plan, { maxLength: 30 }), (plans) => {
    function ringsOf(start) {
      vi.useFakeTimers({ now: 0 });
      const rings = plans.map(() => []);
      for (const [index, { afterMs, ms, repeats, cancelledAfterMs }] of plans.entries()) {
        vi.advanceTimersByTime(2 * afterMs);
        // Cancellations come at odd times and rings at even ones, since the order of a tie is not promised.
        const cancel = start(2 * ms + 2, repeats, () => rings[index].push(Date.now()));
        setTimeout(cancel, 2 * cancelledAfterMs + 1);
      }
      vi.advanceTimersByTime(12_000);
      expect(vi.getTimerCount()).toBe(0);
      return rings;
    }
    const timeouts = new Timeouts();
    expect(ringsOf((ms, repeats, ring) => timeouts[repeats ? "every" : "after"](ms, ring))).toEqual(
      ringsOf((ms, repeats, ring) => {
        const timer = (repeats ? setInterval : setTimeout)(ring, ms);
        return () => clearTimeout(timer);
      }),
    );
  });
  fc.assert(property, { seed: 1 });
});

test("any number of them take one timer, which outlasts them by a second at most", () => {
  vi.useFakeTimers();
  const timeouts = new Timeouts();
  const cancels = Array.from({ length: 20_000 }, () => timeouts.after(60_000, expect.unreachable));
  vi.advanceTimersByTime(30_500);
  for (const cancel of cancels) cancel();
  expect(vi.getTimerCount()).toBe(1);
  vi.advanceTimersByTime(1000);
  expect(vi.getTimerCount()).toBe(0);
});

test("one that is cancelled by another of the same moment does not ring", () => {
  vi.useFakeTimers();
  const [timeouts, ring] = [new Timeouts(), vi.fn()];
  timeouts.after(5, () => cancel());
  const cancel = timeouts.after(5, ring);
  vi.runAllTimers();
  expect(ring).not.toHaveBeenCalled();
});
