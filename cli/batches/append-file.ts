import { createReadStream } from "node:fs";
import { messageOf } from "../../shared/errors.ts";
import { readJsonRows } from "../../shared/rows/json-rows.ts";
import { type Appended, RewardlineError } from "../client/index.ts";
import { type Connection, say } from "./connection.ts";
import { counted } from "./dataset-report.ts";

/** Rows cannot be taken back, so the file is read through before any is sent. */
export async function appendFile({ client, signal }: Connection, id: string, path: string): Promise<Appended> {
  async function* rows(warn: (message: string) => void): AsyncGenerator<unknown> {
    for await (const row of readJsonRows(createReadStream(path, { signal }), warn)) {
      if ("problem" in row) throw new Error(`${row.place}: ${row.problem}`);
      yield row.value;
    }
  }
  try {
    for await (const _ of rows((message) => say(`warning: ${message}`)));
  } catch (error) {
    throw new Error(`Nothing was added, since ${path} is not all JSON or JSON Lines. ${messageOf(error)}`);
  }
  try {
    return await client.datasets.append(
      id,
      rows(() => {}),
      { signal },
    );
  } catch (error) {
    const added = error instanceof RewardlineError ? error.appendedRows : undefined;
    if (added) say(`The first ${counted(added, "row")} were added.`);
    else if (signal.aborted) say("Some of the rows may have been added. Look before you send them again.");
    throw error;
  }
}
