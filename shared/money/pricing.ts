import { COUNTED, type Counts } from "../schemas/counts.ts";
import type { Prices } from "../schemas/prices.ts";

/** In micro-units for a million. They are above zero, so that a new install gives nothing away. */
export const DEFAULT_PRICES: Prices = {
  input_tokens: 50_000,
  cached_tokens: 10_000,
  checks: 2_000_000,
  sandbox_ms: 30_000,
  endpoint_calls: 10_000_000,
};

const MILLION = 1_000_000n;

/** What some work took. `picos` is its exact price, in millionths of a micro-unit. */
export interface Use extends Counts {
  picos: bigint;
}

export function priced(counts: Partial<Counts>, prices: Prices): Use {
  const use = { ...noUse(), ...counts };
  for (const item of COUNTED) {
    const count = item === "input_tokens" ? use.input_tokens - use.cached_tokens : use[item];
    if (count !== 0) use.picos += BigInt(count) * BigInt(prices[item]);
  }
  return use;
}

export function noUse(): Use {
  return { input_tokens: 0, cached_tokens: 0, checks: 0, sandbox_ms: 0, endpoint_calls: 0, picos: 0n };
}

export function totalOf(uses: Iterable<Use | undefined>): Use {
  const total = noUse();
  for (const use of uses) {
    if (!use) continue;
    for (const item of COUNTED) total[item] += use[item];
    total.picos += use.picos;
  }
  return total;
}

export function countsOf({ picos, ...counts }: Use): Counts {
  return counts;
}

/** The one rounding that a request gets. */
export function roundedUp(picos: bigint): number {
  return Number((picos + MILLION - 1n) / MILLION);
}

/** Such as 1.50 for 1,500,000. */
export function formatUnits(micros: number): string {
  const digits = `${Math.abs(micros)}`.padStart(7, "0");
  return `${micros < 0 ? "-" : ""}${digits.slice(0, -6)}.${digits.slice(-6).replace(/0{1,4}$/, "")}`;
}
