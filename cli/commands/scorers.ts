import { basename, extname } from "node:path";
import { Command } from "commander";
import { stringify } from "yaml";
import { PRESETS } from "../../shared/recipes/presets.ts";
import type { SavedScorerList } from "../../shared/schemas/saved-scorers.ts";
import { withClient } from "../platform/connect.ts";
import { showingDownloads } from "../terminal/progress.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { formatTable } from "../terminal/table.ts";
import { dataOption } from "./arguments.ts";
import { scorerArgument } from "./scorer-argument.ts";

interface ScorersOptions {
  data: string;
  name?: string;
  json?: boolean;
}

const COLUMNS: Columns<SavedScorerList["scorers"][number]> = {
  scorer: ({ name }) => name,
  version: ({ version }) => `${version}`,
  saved: ({ created_at }) => created_at.slice(0, 10),
};

function print(scorer: unknown, isJson = false): void {
  process.stdout.write(
    isJson
      ? `${JSON.stringify(scorer, null, 2)}\n`
      : stringify(scorer, { lineWidth: 120, aliasDuplicateObjects: false }),
  );
}

export function scorersCommand(signal: AbortSignal): Command {
  const scorers = new Command("scorers").description("save and show scorers, and print the presets");
  scorers
    .command("save")
    .description("save a scorer as the next version of a name")
    .argument("<scorer>", "a JSON or YAML file, or a scorer as --scorer takes it")
    .option("--name <name>", "its name (default: the file's)")
    .addOption(dataOption())
    .action(async (given: string, { data, name }: ScorersOptions) => {
      const scorer = scorerArgument(given);
      if (!name && !/\.(json|ya?ml)$/i.test(given)) throw new Error("Give the scorer a name with --name.");
      const saved = await withClient(data, signal, (client) =>
        showingDownloads(client, client.saveScorer(name ?? basename(given, extname(given)), scorer, { signal })),
      );
      console.log(`${saved.name}@${saved.version}`);
    });
  scorers
    .command("list")
    .description("list the saved scorers")
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action(async ({ data, json }: ScorersOptions) => {
      const saved = (await withClient(data, signal, (client) => client.listScorers({ signal }))).scorers;
      if (saved.length === 0) console.error('No scorers yet. Save one with "rewardline scorers save FILE".');
      else printRecords(saved, COLUMNS, json);
    });
  scorers
    .command("show")
    .description("print a saved scorer as YAML")
    .argument("<name>", "a name, with @version if wanted")
    .option("--json", "print JSON")
    .addOption(dataOption())
    .action(async (name: string, { data, json }: ScorersOptions) =>
      print((await withClient(data, signal, (client) => client.getScorer(name, { signal }))).scorer, json),
    );
  scorers
    .command("presets")
    .description("list the presets, or print one as YAML to edit")
    .argument("[name]")
    .option("--json", "print JSON")
    .action((name: string | undefined, { json }: ScorersOptions) => {
      if (name !== undefined && !Object.hasOwn(PRESETS, name))
        throw new Error(`There is no such preset. There are ${Object.keys(PRESETS).join(", ")}.`);
      if (name !== undefined || json) print(name === undefined ? PRESETS : PRESETS[name], json);
      else
        process.stdout.write(
          formatTable(
            [["preset", "about"], ...Object.entries(PRESETS).map(([each, { about }]) => [each, about ?? ""])],
            { width: process.stdout.columns },
          ),
        );
    });
  return scorers;
}
