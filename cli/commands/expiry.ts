import { InvalidArgumentError } from "commander";
import { z } from "zod";

const HOUR_MS = 3_600_000;
const UNIT_MS = { h: HOUR_MS, d: 24 * HOUR_MS, w: 7 * 24 * HOUR_MS };
const momentSchema = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

/** Reads a duration from now, a time, or a date, which means its start in UTC. Gives an ISO time. */
export function expiry(text: string): string {
  const [, count, unit] = /^([1-9]\d{0,4})([hdw])$/.exec(text) ?? [];
  if (count) return new Date(Date.now() + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]).toISOString();
  if (momentSchema.safeParse(text).success) return new Date(text).toISOString();
  throw new InvalidArgumentError("Give a duration such as 12h, 30d or 2w, or a date such as 2030-01-31.");
}
