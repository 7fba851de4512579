import { Command } from "commander";
import { type Connection, withConnection } from "../batches/connection.ts";
import type { Search } from "../client/index.ts";
import { checkOutput } from "../files/output-file.ts";
import { SEARCH_COLUMNS } from "../searches/search-lines.ts";
import { liveView, type ShowFlags, showSearch } from "../searches/show-search.ts";
import { printRecords } from "../terminal/records.ts";
import { say } from "../terminal/say.ts";
import { subcommandsOf } from "./arguments.ts";
import { type PageFlags, withPageOptions } from "./batch-options.ts";
import { withShowOptions } from "./search-options.ts";

interface Flags extends ShowFlags, PageFlags {
  data: string;
  trace?: boolean;
  follow?: boolean;
}

export function searchesCommand(signal: AbortSignal): Command {
  const searches = new Command("searches").description("list, show, cancel and delete searches");
  const add = subcommandsOf(searches);

  withPageOptions(add("list", "list the searches, the newest first"))
    .option("--json", "print JSON Lines")
    .action(async ({ data, json, limit, before }: Flags) => {
      const page = await withConnection(data, signal, ({ client }) => client.searches.list({ limit, before, signal }));
      if (page.searches.length === 0) say('No searches. Start one with "rewardline search FILE --verifier SCORER".');
      else printRecords(page.searches, SEARCH_COLUMNS, json);
      if (page.next !== null) say(`For older searches, give --before ${page.next}.`);
    });
  withShowOptions(add("show <id>", "show what a search has found"))
    .option("--trace", "with each draw and verdict")
    .option("--follow", "wait while it runs; Ctrl-C does not cancel it")
    .action(async (id: string, flags: Flags) => {
      if (flags.out !== undefined) await checkOutput(flags.out);
      await withConnection(flags.data, signal, async (connection) => {
        const search = await watched(connection, id, flags);
        await showSearch(connection, search, flags);
        if (search.error) say(search.error.message);
      });
    });
  add("cancel <id>", "end a search, keeping what it has found")
    .option("--json", "print JSON")
    .action(async (id: string, { data, json }: Flags) => {
      const search = await withConnection(data, signal, ({ client }) => client.searches.cancel(id, { signal }));
      printRecords([search], SEARCH_COLUMNS, json);
    });
  add("delete <ids...>", "delete searches and their traces").action((ids: string[], { data }: Flags) =>
    withConnection(data, signal, async ({ client }) => {
      for (const id of ids) say(`Deleted ${(await client.searches.delete(id, { signal })).id}.`);
    }),
  );
  return searches;
}

async function watched(
  { client, signal }: Connection,
  id: string,
  { trace = false, follow = false }: Flags,
): Promise<Search> {
  const { onEvent, onProgress, stop } = liveView(trace);
  try {
    const search = await client.searches.get(id, { signal });
    onProgress(search);
    for await (const event of trace ? client.searches.trace(id, { follow, signal }) : []) onEvent?.(event);
    return follow ? await client.searches.wait(id, { onProgress, signal }) : search;
  } finally {
    stop();
  }
}
