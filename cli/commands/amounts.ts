import { InvalidArgumentError } from "commander";
import { formatUnits } from "../../shared/money/pricing.ts";
import { AMOUNT_FORM, parseUnits } from "../../shared/money/units.ts";
import { MAX_MICROS } from "../../shared/schemas/ledger.ts";

/** Reads whole units, such as 20 or 0.05, as micro-units. */
export function amount(text: string): number {
  const micros = parseUnits(text);
  if (micros === undefined) throw new InvalidArgumentError(AMOUNT_FORM);
  if (micros > MAX_MICROS) throw new InvalidArgumentError(`Give at most ${formatUnits(MAX_MICROS)}.`);
  return Number(micros);
}

export function positiveAmount(text: string): number {
  const micros = amount(text);
  if (micros === 0) throw new InvalidArgumentError("Give an amount above zero.");
  return micros;
}
