const DECIMALS = 6;

export const AMOUNT_FORM = "Give an amount such as 20 or 0.05, with up to six decimals.";

/** Reads whole units as micro-units, or gives undefined. It moves digits, since a float would round. */
export function parseUnits(text: string): bigint | undefined {
  const [, units, fraction = ""] = /^(?=\.?\d)(\d*)(?:\.(\d+))?$/.exec(text) ?? [];
  if (units === undefined || fraction.length > DECIMALS) return undefined;
  return BigInt(units + fraction.padEnd(DECIMALS, "0"));
}
