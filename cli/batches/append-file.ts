import { messageOf } from "../../shared/errors.ts";
import { type Appended, RewardlineError } from "../client/index.ts";
import { jsonRows } from "../files/input-file.ts";
import { say } from "../terminal/say.ts";
import { counted } from "../terminal/wording.ts";
import type { Connection } from "./connection.ts";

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
  const added = await client.datasets.append(id, checkedRows, { signal }).catch((error: unknown) => {
    const stored = error instanceof RewardlineError ? error.appendedRows : undefined;
    if (stored) say(`The first ${counted(stored, "row")} were added.`);
    else if (signal.aborted) say("Some of the rows may have been added. Look before you send them again.");
    throw error;
  });
  return { ...added, problems: await placed(added.problems, path, signal) };
}

/** Puts each bad row's place in the file where the client has its index. */
async function placed(problems: string[], path: string, signal: AbortSignal): Promise<string[]> {
  if (problems.length === 0) return problems;
  const places = new Map(problems.map((problem) => [problem.split(":", 1)[0], ""]));
  let index = 0;
  for await (const { place } of jsonRows(path, () => {}, signal)) {
    const name = `rows[${index++}]`;
    if (places.has(name)) places.set(name, place);
  }
  return problems.map((problem) => problem.replace(/^[^:]*/, (name) => places.get(name) || name));
}
