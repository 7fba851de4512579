import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { amount, positiveAmount } from "../../cli/commands/amounts.ts";
import { expiry } from "../../cli/commands/expiry.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import { MAX_MICROS } from "../../shared/schemas/ledger.ts";

test("every amount is read back from how it is printed", () => {
  const micros = fc.oneof(fc.nat(), fc.bigInt(0n, BigInt(MAX_MICROS)).map(Number));
  const property = fc.property(micros, (each) => amount(formatUnits(each)) === each);
  fc.assert(property, { seed: 6, numRuns: 5000 });
});

test("an amount is its digits exactly", () => {
  const property = fc.property(fc.nat(999_999_999), fc.stringMatching(/^\d{1,6}$/), (units, decimals) => {
    expect(amount(`${units}.${decimals}`)).toBe(units * 1e6 + Number(decimals) * 10 ** (6 - decimals.length));
  });
  fc.assert(property, { seed: 6, numRuns: 5000 });
  expect(["20", "0.05", ".5", "1.005", "0"].map(amount)).toEqual([20_000_000, 50_000, 500_000, 1_005_000, 0]);
});

test.for(["", ".", "5.", "-1", "+1", "1e3", "0x10", "1,000", " 1", "$5", "0.0000001", "1000000000.000001", "NaN"])(
  "%j is not an amount",
  (text) => expect(() => amount(text)).toThrow(/^Give /),
);

test("nothing cannot be credited", () => {
  expect(() => positiveAmount("0.00")).toThrow("above zero");
});

test("an expiry is a duration, a date or a time with its zone", () => {
  vi.setSystemTime("2030-01-01T06:00Z");
  onTestFinished(() => void vi.useRealTimers());
  expect(["12h", "30d", "2w", "2030-03-01", "2030-03-01T12:00:00+02:00"].map(expiry)).toEqual(
    ["01-01T18", "01-31T06", "01-15T06", "03-01T00", "03-01T10"].map((each) => `2030-${each}:00:00.000Z`),
  );
  for (const text of ["30", "0d", "3m", "2030-02-30", "01/02/2030", "2030-03-01T12:00:00"]) {
    expect(() => expiry(text), text).toThrow(/^Give /);
  }
});
