import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { exportSchema } from "../../shared/schemas/batches.ts";
import type { Batch } from "../client/index.ts";
import { checkOutput, writeOutput } from "../files/output-file.ts";
import { tableFile } from "../files/table-file.ts";
import { progressBar } from "../terminal/progress.ts";
import { say } from "../terminal/say.ts";
import { counted } from "../terminal/wording.ts";
import type { Connection } from "./connection.ts";
import { type Joined, joinedLines, withColumns } from "./join.ts";
import { flatRows } from "./result-table.ts";

export interface Output {
  /** Undefined for standard output. */
  path: string | undefined;
  format: "jsonl" | "csv" | "parquet" | "s3";
  join: boolean;
}

const FORMATS = new Map<string, Output["format"]>([
  ["", "jsonl"],
  [".jsonl", "jsonl"],
  [".ndjson", "jsonl"],
  [".csv", "csv"],
  [".parquet", "parquet"],
]);
const CHUNK_CHARACTERS = 2 ** 16;

/** Refuses what could not be written, before any money is spent. */
export async function checkedOutput(
  { out, join = false }: { out?: string; join?: boolean },
  input?: string,
): Promise<Output> {
  if (out === undefined) return { path: out, format: "jsonl", join };
  const format = FORMATS.get(extname(out).toLowerCase());
  if (out.startsWith("s3://")) {
    if (!exportSchema.safeParse({ output: out }).success || format !== "jsonl" || join) {
      throw new Error("A bucket takes one object of JSON Lines, without --join, as in s3://BUCKET/results.jsonl.");
    }
    if (out === input) throw new Error("--out names the input, which would be lost. Name another object.");
    return { path: out, format: "s3", join };
  }
  await checkOutput(out, input);
  if (!format) throw new Error(`--out cannot write ${extname(out)} files. End it in .jsonl, .csv or .parquet.`);
  return { path: out, format, join };
}

/** Results that are not whole stay beside the file that was named. */
export async function writeResults(
  connection: Connection,
  batch: Batch,
  { path, format, join }: Output,
  { isWhole, follow }: { isWhole: boolean; follow?: boolean | undefined },
): Promise<void> {
  const { client, signal } = connection;
  if (format === "s3" && path !== undefined) {
    if (batch.output !== path) await client.batches.export(batch.id, { output: path }, { signal });
    return say(`Wrote ${counted(batch.progress.rows, "row")} to ${path}.`);
  }
  let rows = 0;
  // It would be drawn among rows that go to the terminal.
  const bar = path === undefined ? undefined : progressBar("Writing", "rows", batch.progress.rows);
  async function* joined(): AsyncGenerator<Joined> {
    const lines = client.batches.results(batch.id, { follow: follow ?? false, signal });
    for await (const each of join ? joinedLines(connection, batch, lines, true) : lines) {
      rows++;
      bar?.update(rows);
      yield "line" in each ? each : { line: each };
    }
  }
  async function* chunks(): AsyncGenerator<string | Uint8Array> {
    if (format === "jsonl") return yield* jsonLines(joined(), follow ? 0 : CHUNK_CHARACTERS);
    const { mapping } = join ? await client.datasets.get(batch.dataset, { signal }) : { mapping: null };
    yield* tableFile(format === "csv" ? "csv" : "parquet", flatRows(joined(), mapping), signal);
  }
  if (path === undefined) return pipeline(chunks(), process.stdout, { end: false });
  const writtenTo = await writeOutput(path, chunks(), () => isWhole).finally(() => bar?.stop());
  say(`Wrote ${counted(rows, "row")} to ${writtenTo}.`);
}

async function* jsonLines(all: AsyncIterable<Joined>, chunkCharacters: number): AsyncGenerator<string> {
  let chunk = "";
  for await (const { line, row } of all) {
    chunk += `${JSON.stringify(withColumns(line, row?.columns, "line"))}\n`;
    if (chunk.length < chunkCharacters) continue;
    yield chunk;
    chunk = "";
  }
  if (chunk) yield chunk;
}
