import { formatTable } from "./table.ts";

/** Each column's heading, and what it shows of a record. */
export type Columns<Shown> = Record<string, (record: Shown) => string>;

/** Prints a table, or JSON Lines. */
export function printRecords<Shown>(records: Shown[], columns: Columns<Shown>, isJson = false): void {
  if (isJson) for (const record of records) console.log(JSON.stringify(record));
  else process.stdout.write(formatRecords(records, columns));
}

export function formatRecords<Shown>(records: Shown[], columns: Columns<Shown>): string {
  const rows = records.map((record) => Object.values(columns).map((cell) => cell(record)));
  return formatTable([Object.keys(columns), ...rows]);
}

export async function* asJsonLines(records: AsyncIterable<unknown>): AsyncGenerator<string> {
  for await (const record of records) yield `${JSON.stringify(record)}\n`;
}
