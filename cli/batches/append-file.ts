import { messageOf } from "../../shared/errors.ts";
import { type Appended, RewardlineError } from "../client/index.ts";
import { type Connection, say } from "./connection.ts";
import { counted } from "./dataset-report.ts";
import { jsonRows } from "./input-file.ts";

/** Rows cannot be taken back, so the file is read through before any is sent. */
export async function appendFile({ client, signal }: Connection, id: string, path: string): Promise<Appended> {
  async function* rows(warn: (message: string) => void): AsyncGenerator<unknown> {
    for await (const { value } of jsonRows(path, warn, signal)) yield value;
  }
  let count = 0;
  try {
    for await (const _ of rows((message) => say(`warning: ${message}`))) count++;
  } catch (error) {
    throw new Error(`Nothing was added. ${messageOf(error)}`);
  }
  if (count === 0) throw new Error(`${path} has no rows.`);
  const checkedRows = rows(() => {});
  return client.datasets.append(id, checkedRows, { signal }).catch((error: unknown) => {
    const added = error instanceof RewardlineError ? error.appendedRows : undefined;
    if (added) say(`The first ${counted(added, "row")} were added.`);
    else if (signal.aborted) say("Some of the rows may have been added. Look before you send them again.");
    throw error;
  });
}
