import { setTimeout as sleep } from "node:timers/promises";
import { Presets, SingleBar } from "cli-progress";
import { MIB } from "../../shared/limits.ts";
import type { Rewardline } from "../client/index.ts";
import { printable } from "./table.ts";

const POLL_MS = 250;

/** A bar on standard error. Where that is not a terminal, it draws nothing. An update's `pace` follows it. */
export function progressBar(label: string, unit: string, total: number | undefined): SingleBar {
  const format = total === undefined ? `${label} {value} ${unit}` : `${label} {bar} {value}/{total} ${unit}{pace}`;
  const bar = new SingleBar(
    { format, stream: process.stderr, barsize: 24, clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  bar.start(total ?? 0, 0, { pace: "" });
  return bar;
}

/** Such as ", 1,200 rows/s, 3m 20s left". */
export function formatPace(perSecond: number | null, unit: string, secondsLeft: number | null): string {
  if (!perSecond || !Number.isFinite(perSecond)) return "";
  const rate = `, ${perSecond.toLocaleString("en-US", { maximumSignificantDigits: 3 })} ${unit}/s`;
  if (secondsLeft === null) return rate;
  const all = Math.ceil(secondsLeft);
  const [hours, minutes, seconds] = [Math.floor(all / 3600), Math.floor(all / 60) % 60, all % 60];
  return `${rate}, ${hours > 0 ? `${hours}h ${minutes}m` : minutes > 0 ? `${minutes}m ${seconds}s` : `${seconds}s`} left`;
}

/** Draws a bar of bytes while `work` runs. The first figure that it reports is where it started from. */
export async function showingBytes<Done>(
  label: string,
  total: number,
  work: (report: (bytes: number) => void) => Promise<Done>,
): Promise<Done> {
  const bar = progressBar(label, "MiB", Math.ceil(total / MIB));
  let start: { bytes: number; ms: number } | undefined;
  try {
    return await work((bytes) => {
      start ??= { bytes, ms: performance.now() };
      const perSecond = (1000 * (bytes - start.bytes)) / (performance.now() - start.ms);
      bar.update(Math.ceil(bytes / MIB), { pace: formatPace(perSecond / MIB, "MiB", (total - bytes) / perSecond) });
    });
  } finally {
    bar.stop();
  }
}

/** Shows the platform's downloads until `work` is done. */
export async function showingDownloads<Done>(client: Rewardline, work: Promise<Done>): Promise<Done> {
  const done = new AbortController();
  const { signal } = done;
  let bar: SingleBar | undefined;
  let shown: string | undefined;
  async function watch(): Promise<void> {
    for (;;) {
      await sleep(POLL_MS, undefined, { signal });
      const [download] = (await client.listModels({ signal })).downloads;
      if (!download) continue;
      if (download.model !== shown) console.error(`Downloading ${printable(download.model)}`);
      shown = download.model;
      const total = Math.ceil(download.total_bytes / MIB);
      bar ??= progressBar("Downloading", "MiB", total);
      bar.setTotal(total);
      bar.update(Math.floor(download.received_bytes / MIB));
    }
  }
  // Whatever stops the watching also fails the work, which reports it.
  const watching = watch().catch(() => {});
  try {
    return await work;
  } finally {
    done.abort();
    await watching;
    bar?.stop();
  }
}
