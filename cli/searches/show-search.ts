import { pipeline } from "node:stream/promises";
import type { Connection } from "../batches/connection.ts";
import type { RunOptions, Search, SearchEvent } from "../client/index.ts";
import { writeOutput } from "../files/output-file.ts";
import { progressBar } from "../terminal/progress.ts";
import { asJsonLines } from "../terminal/records.ts";
import { say } from "../terminal/say.ts";
import { formatBest, formatResults, openingLine, outcomeLine, traceHeading, traceLine } from "./search-lines.ts";

export interface ShowFlags {
  json?: boolean;
  table?: boolean;
  out?: string;
}

const PLAIN_WIDTH = 120;

/** Draws a search on standard error as it goes: each event, or without `hasTrace` a bar. */
export function liveView(hasTrace: boolean): Pick<RunOptions, "onEvent"> & {
  onProgress(latest: Search): void;
  stop(): void;
} {
  let search: Search | undefined;
  let bar: ReturnType<typeof progressBar> | undefined;
  const said = new Set<string>();
  function stop(): void {
    bar?.stop();
    bar = undefined;
  }
  function onEvent(event: SearchEvent): void {
    if (search) say(traceLine(event, search, process.stderr.columns || PLAIN_WIDTH));
  }
  function onProgress(latest: Search): void {
    if (!search) say(openingLine(latest));
    for (const warning of latest.warnings.filter((each) => !said.has(each))) {
      stop();
      said.add(warning);
      say(`warning: ${warning}`);
    }
    if (!search && hasTrace) say(traceHeading(latest));
    search = latest;
    if (hasTrace) return;
    const { prompts, drawn } = latest;
    bar ??= prompts ? progressBar("Found", "prompts", prompts.count) : progressBar("Drawn", "candidates", undefined);
    bar.update(prompts?.found ?? drawn);
  }
  return { onEvent: hasTrace ? onEvent : undefined, onProgress, stop };
}

/** One prompt's search is one line of JSON, and one of many prompts is a line for each. */
export async function showSearch({ client, signal }: Connection, search: Search, flags: ShowFlags): Promise<void> {
  async function* records(): AsyncGenerator<unknown> {
    if (search.prompts) yield* client.searches.results(search.id, { signal });
    else yield search;
  }
  if (flags.out !== undefined) {
    const isWhole = ["found", "exhausted", "budget_reached"].includes(search.status);
    say(`Wrote the results to ${await writeOutput(flags.out, asJsonLines(records()), () => isWhole)}.`);
  } else if (flags.json || !(flags.table || process.stdout.isTTY)) {
    await pipeline(asJsonLines(records()), process.stdout, { end: false });
  } else if (search.prompts) {
    const results = client.searches.results(search.id, { signal });
    process.stdout.write(await formatResults(search, results, process.stdout.columns || PLAIN_WIDTH));
  } else process.stdout.write(formatBest(search));
  say(outcomeLine(search));
}
