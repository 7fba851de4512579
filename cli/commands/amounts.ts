import { InvalidArgumentError } from "commander";
import { formatUnits } from "../../shared/money/pricing.ts";
import { MAX_MICROS } from "../../shared/schemas/ledger.ts";

const DECIMALS = 6;

/** Reads whole units, such as 20 or 0.05, as micro-units. It moves digits, since a float would round. */
export function amount(text: string): number {
  const [, units, fraction = ""] = /^(?=\.?\d)(\d*)(?:\.(\d+))?$/.exec(text) ?? [];
  if (units === undefined || fraction.length > DECIMALS) {
    throw new InvalidArgumentError("Give an amount such as 20 or 0.05, with up to six decimals.");
  }
  const micros = BigInt(units + fraction.padEnd(DECIMALS, "0"));
  if (micros > MAX_MICROS) throw new InvalidArgumentError(`Give at most ${formatUnits(MAX_MICROS)}.`);
  return Number(micros);
}

export function positiveAmount(text: string): number {
  const micros = amount(text);
  if (micros === 0) throw new InvalidArgumentError("Give an amount above zero.");
  return micros;
}
