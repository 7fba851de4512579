const PLAIN = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3, signDisplay: "negative" });
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const SCIENTIFIC = new Intl.NumberFormat("en-US", { notation: "scientific", maximumSignificantDigits: 3 });
const PERCENT = new Intl.NumberFormat("en-US", { style: "percent", minimumFractionDigits: 1, signDisplay: "negative" });
const EXACT_PERCENT = new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 4 });

export type Format = (value: number) => string;

/** Stands where there is no figure. */
export const NONE = "–";

/** Three digits, or all of the whole ones. */
export function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return SCIENTIFIC.format(value).replace("E", "e");
  return size >= 1000 ? WHOLE.format(value) : PLAIN.format(value);
}

/** Such as 62.5% for 0.625. One row in 100,000 is not rounded away to all or none. */
export function formatPercent(share: number): string {
  const gap = Math.min(Math.abs(share), Math.abs(1 - share));
  return (gap >= 5e-7 && gap < 5e-4 ? EXACT_PERCENT : PERCENT).format(share);
}

/** Such as 50%, for an axis. */
export function formatRoundPercent(share: number): string {
  return EXACT_PERCENT.format(share);
}

/** For differences, whose sign is the news. */
export function signed(format: Format): Format {
  return (value) => `${value > 0 ? "+" : ""}${format(value)}`;
}

/** Such as 0.42s or 3m 20s. */
export function formatSeconds(seconds: number): string {
  if (seconds < 59.95) return `${seconds < 0.001 ? 0 : PLAIN.format(seconds)}s`;
  const all = Math.round(seconds);
  const [hours, minutes] = [Math.floor(all / 3600), Math.floor(all / 60) % 60];
  return hours > 0 ? `${hours}h ${minutes}m` : `${minutes}m ${all % 60}s`;
}
