import { formatNumber } from "../../../shared/views/format.ts";

const UNITS = ["bytes", "KiB", "MiB", "GiB"];

/** In the largest unit that it fills. */
export function formatSize(bytes: number): string {
  const power = UNITS.findLastIndex((_, index) => index === 0 || bytes >= 1024 ** index);
  return `${formatNumber(bytes / 1024 ** power)} ${UNITS[power]}`;
}
