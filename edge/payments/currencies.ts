// Stripe's rules, from https://docs.stripe.com/currencies. They differ from ISO 4217's, so Intl cannot give them.
import { RequestError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";

interface Units {
  /** What 1 means in Stripe's amounts. */
  unitMicros: number;
  /** Every amount that can be paid is a multiple of this. */
  stepMicros: number;
}

const TWO_DECIMALS: Units = { unitMicros: 10_000, stepMicros: 10_000 };
const EXCEPTIONS: [currencies: string, units: Units][] = [
  ["bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf", { unitMicros: 1_000_000, stepMicros: 1_000_000 }],
  // Written with two decimals, which must be zero.
  ["isk ugx", { unitMicros: 10_000, stepMicros: 1_000_000 }],
  // Written with three decimals, of which the last must be zero.
  ["bhd jod kwd omr tnd", { unitMicros: 1000, stepMicros: 10_000 }],
];

function unitsOf(currency: string): Units {
  return EXCEPTIONS.find(([currencies]) => currencies.split(" ").includes(currency))?.[1] ?? TWO_DECIMALS;
}

/** It never rounds, since the credit must be what was asked for and what was paid. */
export function toStripeAmount(micros: number, currency: string): number {
  const { unitMicros, stepMicros } = unitsOf(currency);
  if (micros % stepMicros === 0) return micros / unitMicros;
  const step = `${stepMicros / 1e6} ${currency.toUpperCase()}`;
  const message = `amount_micros: a payment is in steps of ${step}. Give a multiple of ${formatCount(stepMicros)}.`;
  throw new RequestError("invalid_request", message, "amount_micros");
}

export function fromStripeAmount(amount: number, currency: string): number {
  return amount * unitsOf(currency).unitMicros;
}
