import { pipeline } from "node:stream/promises";
import { Command } from "commander";
import { completionContent } from "../../shared/conversation/turns.ts";
import { asText } from "../../shared/json.ts";
import { appendFile } from "../batches/append-file.ts";
import { type Connection, openJournal, withConnection } from "../batches/connection.ts";
import { readyDataset, uploadedCopy } from "../batches/copies.ts";
import { DATASET_COLUMNS, readingLines } from "../batches/dataset-report.ts";
import type { Dataset, DatasetRow, Group } from "../client/index.ts";
import { openInputFile } from "../files/input-file.ts";
import { checkOutput, writeOutput } from "../files/output-file.ts";
import { printRecords } from "../terminal/records.ts";
import { say } from "../terminal/say.ts";
import { formatTable, printable } from "../terminal/table.ts";
import { counted, formatSize } from "../terminal/wording.ts";
import { subcommandsOf, wholeNumber } from "./arguments.ts";
import { type PageFlags, withPageOptions } from "./batch-options.ts";
import { type MappingFlags, mappingOf, withMappingOptions } from "./mapping-options.ts";

interface Flags extends MappingFlags, PageFlags {
  data: string;
  json?: boolean;
  name?: string;
  from?: number;
  out?: string;
}

const PREVIEWED_ROWS = 5;
const PREVIEWED_COMPLETIONS = 4;

export function datasetsCommand(signal: AbortSignal): Command {
  const datasets = new Command("datasets").description("store rows for batches to score");
  const add = subcommandsOf(datasets);
  const addWithJson = (usage: string, description: string): Command =>
    add(usage, description).option("--json", "print JSON Lines");
  /** The id goes alone to standard output, for a script to keep. */
  async function store({ data, json }: Flags, make: (connection: Connection) => Promise<Dataset>): Promise<void> {
    const dataset = await withConnection(data, signal, make);
    for (const line of readingLines(dataset)) say(line);
    console.log(json ? JSON.stringify(dataset) : dataset.id);
    if (dataset.bad_rows > 0) process.exitCode = 1;
  }

  withMappingOptions(
    addWithJson("upload <file>", "store a file, and print its id; the same command again goes on with it"),
  )
    .option("--name <name>", "its name (default: the file's)")
    .action(async (path: string, flags: Flags) => {
      const mapping = mappingOf(flags);
      const file = await openInputFile(path, mapping, signal);
      await store(flags, async (connection) => {
        const { journal } = await openJournal(connection);
        const copying = { purpose: "dataset", name: flags.name, mapping } as const;
        const { dataset, note } = await uploadedCopy(connection, journal, file, copying).catch((error: unknown) => {
          if (signal.aborted) say("To go on, run the same command again. Nothing is uploaded twice.");
          throw error;
        });
        note.remove();
        return dataset;
      });
    });
  withMappingOptions(addWithJson("import <url>", "store an s3:// object or prefix, and print its id"))
    .option("--name <name>", "its name (default: the URL)")
    .action((url: string, flags: Flags) =>
      store(flags, async (connection) => {
        const { id } = await connection.client.datasets.import(
          { url, name: flags.name, mapping: mappingOf(flags) },
          { signal },
        );
        say(`Importing into ${id}.`);
        return readyDataset(connection, id);
      }),
    );
  withMappingOptions(addWithJson("create <name>", "make an empty dataset to append to, and print its id")).action(
    (name: string, flags: Flags) =>
      store(flags, ({ client }) => client.datasets.create({ name, mapping: mappingOf(flags) }, { signal })),
  );
  withMappingOptions(addWithJson("remap <id>", "read a dataset again, with another mapping")).action(
    (id: string, flags: Flags) =>
      store(flags, async (connection) => {
        await connection.client.datasets.remap(id, mappingOf(flags) ?? {}, { signal });
        return readyDataset(connection, id);
      }),
  );
  add("append <id> <file>", "add the rows of a JSON Lines or JSON file").action(
    async (id: string, path: string, { data }: Flags) => {
      const added = await withConnection(data, signal, (connection) => appendFile(connection, id, path));
      for (const problem of added.problems) say(problem);
      say(
        `Added ${counted(added.rows, "row")}${added.bad_rows > 0 ? `, of which ${added.bad_rows} cannot be read` : ""}.`,
      );
      if (added.bad_rows > 0) process.exitCode = 1;
    },
  );
  withPageOptions(addWithJson("list", "list the datasets, the newest first")).action(
    async ({ data, json, limit, before }: Flags) => {
      const page = await withConnection(data, signal, ({ client }) => client.datasets.list({ limit, before, signal }));
      if (page.datasets.length === 0) return say('No datasets. Store one with "rewardline datasets upload FILE".');
      printRecords(page.datasets, DATASET_COLUMNS, json);
      if (!json) say(`These take ${formatSize(page.datasets.reduce((sum, { bytes }) => sum + bytes, 0))}.`);
      if (page.next !== null) say(`For older datasets, give --before ${page.next}.`);
    },
  );
  addWithJson("show <id>", "show a dataset's mapping, warnings and bad rows").action(
    async (id: string, { data, json }: Flags) => {
      const dataset = await withConnection(data, signal, ({ client }) => client.datasets.get(id, { signal }));
      printRecords([dataset], DATASET_COLUMNS, json);
      if (!json) for (const line of readingLines(dataset)) console.log(printable(line));
    },
  );
  addWithJson("preview <id>", "show rows as a scorer is given them")
    .option("--from <row>", "the first row, counted from 0", wholeNumber(0))
    .option("--limit <n>", `how many (default: ${PREVIEWED_ROWS})`, wholeNumber(1))
    .action((id: string, { data, json, from, limit = PREVIEWED_ROWS }: Flags) =>
      withConnection(data, signal, async ({ client }) => {
        async function* lines(): AsyncGenerator<string> {
          for await (const row of client.datasets.rows(id, { from, limit, signal }))
            yield json ? `${JSON.stringify(row)}\n` : formatRow(row);
        }
        await pipeline(lines(), process.stdout, { end: false });
      }),
    );
  add("download <id>", "write the file that was stored")
    .option("--out <file>", "to this file, which appears only when it is whole (default: stdout)")
    .action(async (id: string, { data, out }: Flags) => {
      if (out !== undefined) await checkOutput(out);
      await withConnection(data, signal, async ({ client }) => {
        const chunks = client.datasets.download(id, { signal });
        if (out === undefined) await pipeline(chunks, process.stdout, { end: false });
        else say(`Wrote ${await writeOutput(out, chunks)}.`);
      });
    });
  add("delete <ids...>", "delete datasets and their files").action((ids: string[], { data }: Flags) =>
    withConnection(data, signal, async ({ client }) => {
      for (const id of ids) say(`Deleted ${(await client.datasets.delete(id, { signal })).id}.`);
    }),
  );
  return datasets;
}

function formatRow({ row, id, place, group, problem }: DatasetRow): string {
  const width = process.stdout.columns || 120;
  const shown = (value: unknown): string => asText(value).slice(0, 2 * width);
  const { prompt, completions = [], reference }: Partial<Group> = group ?? {};
  const more = completions.length - PREVIEWED_COMPLETIONS;
  const fields = [
    [`Row ${row}`, id === null ? place : `${place}, id ${id}`],
    problem === undefined ? ["  prompt", shown(prompt)] : ["  problem", problem],
    ...completions.slice(0, PREVIEWED_COMPLETIONS).map((each) => ["  completion", shown(completionContent(each))]),
    ...(more > 0 ? [["", `and ${counted(more, "more completion")}`]] : []),
    ...(reference == null ? [] : [["  reference", shown(reference)]]),
  ];
  return formatTable(fields, { width });
}
