import { isCells } from "../../shared/rows/table.ts";
import type { Batch, DatasetRow, ResultLine } from "../client/index.ts";
import { type Connection, ifCode } from "./connection.ts";

export interface Joined {
  line: ResultLine;
  row?: DatasetRow;
}

const PREFIX = "input.";
/** Our own names, in a line of JSON and in a table. Many readers of tables ignore letter case. */
const OURS = {
  line: /^(input\.)*(row|id|group|results|details)$/,
  table:
    /^(input\.)*(row|id|group|completion_index|score|passed|advantage|error_(code|message|fault)|steps|truncated|details|group_details|channels|components\..*)$/is,
};

/** The name that an input's column has beside ours. No two get the same, whichever others a row has. */
export function joinedName(name: string, beside: keyof typeof OURS): string {
  return OURS[beside].test(name) ? PREFIX + name : name;
}

export function withColumns(ours: object, columns: unknown, beside: keyof typeof OURS): object {
  if (!isCells(columns)) return ours;
  return {
    ...ours,
    ...Object.fromEntries(Object.entries(columns).map(([name, cell]) => [joinedName(name, beside), cell])),
  };
}

/** Each line with its row of the batch's dataset. */
export async function* joinedLines(
  { client, signal }: Connection,
  { id, dataset }: Batch,
  lines: AsyncIterable<ResultLine>,
  columns: boolean,
): AsyncGenerator<Required<Joined>> {
  if (!(await client.datasets.get(dataset, { signal }).catch(ifCode("not_found")))) {
    throw new Error(`The rows of ${id} were in ${dataset}, which has been deleted. Only its results are left.`);
  }
  const rows = client.datasets.rows(dataset, { columns, signal });
  try {
    for await (const line of lines) {
      const { done, value: row } = await rows.next();
      if (done || row.id !== line.id) throw new Error(`Row ${line.row} of ${dataset} is no longer what ${id} scored.`);
      yield { line, row };
    }
  } finally {
    await rows.return(undefined);
  }
}
