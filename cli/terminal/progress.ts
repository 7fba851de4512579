import { setTimeout as sleep } from "node:timers/promises";
import { Presets, SingleBar } from "cli-progress";
import { MIB } from "../../shared/limits.ts";
import type { Rewardline } from "../client/index.ts";
import { printable } from "./table.ts";

const POLL_MS = 250;

/** A bar on standard error. Where that is not a terminal, it draws nothing. */
export function progressBar(label: string, unit: string, total: number | undefined): SingleBar {
  const format = total === undefined ? `${label} {value} ${unit}` : `${label} {bar} {value}/{total} ${unit}`;
  const bar = new SingleBar(
    { format, stream: process.stderr, barsize: 24, clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  bar.start(total ?? 0, 0);
  return bar;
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
