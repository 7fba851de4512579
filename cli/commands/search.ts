import { Command } from "commander";
import { structuredIfJson } from "../../shared/rows/cells.ts";
import { hasSearchEnded } from "../../shared/schemas/searches.ts";
import { type Connection, openJournal, withConnection } from "../batches/connection.ts";
import { isLocal, openSource, settleCopy, storeSource } from "../batches/source.ts";
import { STANDS_STILL } from "../batches/watch.ts";
import { RewardlineError, type Search, type SearchRequest } from "../client/index.ts";
import { checkOutput } from "../files/output-file.ts";
import { checkedScorers } from "../scoring/checked-scorers.ts";
import { readPrompts } from "../searches/prompt-file.ts";
import { liveView, showSearch } from "../searches/show-search.ts";
import { UNMET } from "../terminal/exit-status.ts";
import { say } from "../terminal/say.ts";
import { mappingOf } from "./mapping-options.ts";
import { type SearchFlags, settingsOf, withSearchOptions } from "./search-options.ts";
import { searchReplayCommand } from "./search-replay.ts";

/** How long the results of a search that was cancelled by a signal may take to fetch. */
const GRACE_MS = 10_000;

export function searchCommand(signal: AbortSignal): Command {
  const command = new Command("search")
    .description("draw, rank and verify candidates until one passes, for the least cost")
    .argument("[file]", "a file of prompts, with candidates or without, an s3:// object or prefix, or a dataset's id");
  command.enablePositionalOptions().addCommand(searchReplayCommand(signal));
  command.hook("preSubcommand", () => {
    const stray = command.options.find((option) => command.getOptionValueSource(option.attributeName()) === "cli");
    if (stray) throw new Error(`${stray.long} is before "replay", where it would be ignored. Put options after it.`);
  });
  return withSearchOptions(command).action(async (named: string | undefined, flags: SearchFlags) => {
    const settings = settingsOf(flags);
    if (flags.out !== undefined) await checkOutput(flags.out, named);
    const given = named === undefined ? onePrompt(flags) : await promptsIn(named, flags, signal);
    const source = given || named === undefined ? undefined : await openSource(named, mappingOf(flags), signal);
    await withConnection(flags.data, signal, async (connection) => {
      await checkedScorers(connection, [flags.ranker, flags.verifier], flags.params);
      if (source === undefined) return search(connection, { ...settings, ...given }, flags);
      const { journal } = await openJournal(connection);
      const stored = await storeSource(connection, journal, source, mappingOf(flags));
      const request = { ...settings, dataset: stored.dataset.id, group_by: flags.groupBy };
      await search(connection, request, flags).finally(() => settleCopy(connection, stored, false));
    });
  });
}

function onePrompt(flags: SearchFlags): SearchRequest {
  const { prompt, candidate: candidates, generator } = flags;
  if (prompt === undefined) throw new Error("Name a file of prompts, or give --prompt.");
  if (mappingOf(flags) || flags.groupBy)
    throw new Error("--layout, --map and --group-by are for a file, not for --prompt.");
  if (!candidates === !generator) throw new Error("With --prompt, give either --generator or each --candidate.");
  const [reference, ranker_reference] = [flags.reference, flags.rankerReference].map(referenceOf);
  return { prompt, candidates, reference, ranker_reference };
}

/** An object is read as JSON. A list is not, since `[1, 2]` may be an interval. */
function referenceOf(text: string | undefined): unknown {
  return text?.trimStart().startsWith("{") ? structuredIfJson(text) : text;
}

/** Undefined for rows that are to be searched as a dataset. */
async function promptsIn(named: string, flags: SearchFlags, signal: AbortSignal): Promise<SearchRequest | undefined> {
  if ([flags.prompt, flags.reference, flags.rankerReference, flags.candidate].some((each) => each !== undefined)) {
    throw new Error(
      "--prompt, --reference and --candidate are in place of a file. Put them in its rows, or name none.",
    );
  }
  if (!isLocal(named) || flags.groupBy !== undefined) return undefined;
  const prompts = await readPrompts(named, mappingOf(flags), !!flags.generator, signal);
  return prompts && { prompts };
}

async function search(connection: Connection, request: SearchRequest, flags: SearchFlags): Promise<void> {
  const { client, signal, command } = connection;
  if (flags.detach) {
    const { id } = await client.searches.create({ ...request, background: true }, { signal });
    console.log(id);
    if (connection.isEmbedded) say(STANDS_STILL);
    return say(`To watch it: ${command(`searches show ${id} --trace --follow`)}`);
  }
  const { stop, ...watchers } = liveView(flags.trace);
  const ended = await client.searches
    .run(request, { ...watchers, signal })
    .finally(stop)
    .catch((error: unknown) => showStopped(connection, error, flags));
  await showSearch(connection, ended, flags).catch((error: unknown) => {
    if ((error as { code?: string }).code !== "EPIPE")
      say(`The results are kept: ${command(`searches show ${ended.id}`)}`);
    throw error;
  });
  setExitStatus(ended);
}

/** What a search had found when it was stopped is still shown. */
async function showStopped(connection: Connection, error: unknown, flags: SearchFlags): Promise<never> {
  const stopped = error instanceof RewardlineError ? error.search : undefined;
  if (stopped && hasSearchEnded(stopped)) {
    await showSearch({ ...connection, signal: AbortSignal.timeout(GRACE_MS) }, stopped, flags).catch(() =>
      say(`The results are kept: ${connection.command(`searches show ${stopped.id}`)}`),
    );
  } else if (stopped) {
    say(`${stopped.id} may still be running. To cancel it: ${connection.command(`searches cancel ${stopped.id}`)}`);
  }
  throw error;
}

function setExitStatus({ id, status, error, prompts }: Search): void {
  if (status === "failed") throw new Error(`${id} failed. ${error?.message}`);
  if (status === "cancelled") throw new Error(`${id} was cancelled.`);
  if (prompts?.failed) throw new Error(`The search failed for ${prompts.failed} of its prompts, each with its error.`);
  if (prompts ? prompts.found === 0 : status !== "found") process.exitCode = UNMET;
}
