// The rows that a command is given: a file, an s3:// URL or a dataset's id.
import { existsSync } from "node:fs";
import type { Mapping } from "../client/index.ts";
import { type InputFile, openInputFile } from "../files/input-file.ts";
import { say } from "../terminal/say.ts";
import { formatSize } from "../terminal/wording.ts";
import { type Connection, ifCode } from "./connection.ts";
import { type Copy, importedCopy, readyDataset, uploadedCopy } from "./copies.ts";
import { readingLines } from "./dataset-report.ts";
import type { Journal } from "./journal.ts";

export type Source = InputFile | string;

/** It has a note only when it is a copy that the command made. */
export type Stored = Copy | Pick<Copy, "dataset">;

export function isLocal(source: string): boolean {
  return !source.startsWith("s3://") && (!/^ds_\w+$/.test(source) || existsSync(source));
}

/** Checks what can be checked without the platform. */
export async function openSource(source: string, mapping: Mapping | undefined, signal: AbortSignal): Promise<Source> {
  if (isLocal(source)) return openInputFile(source, mapping, signal);
  if (source.startsWith("s3://") || !mapping) return source;
  throw new Error('A dataset has its mapping. Change it with "rewardline datasets remap".');
}

/** Stores it unless it is stored, and says how it was read. */
export async function storeSource(
  connection: Connection,
  journal: Journal,
  source: Source,
  mapping: Mapping | undefined,
): Promise<Stored> {
  const stored =
    typeof source !== "string"
      ? await uploadedCopy(connection, journal, source, { purpose: "batch", mapping })
      : source.startsWith("s3://")
        ? await importedCopy(connection, journal, source, mapping)
        : { dataset: await readyDataset(connection, source) };
  for (const line of readingLines(stored.dataset)) say(line);
  return stored;
}

/** A copy stays for another scorer, a retry or a selection, and its user is told so. */
export async function settleCopy(
  { client, signal, command }: Connection,
  stored: Stored,
  deletes: boolean,
): Promise<void> {
  if (!("note" in stored) || signal.aborted) return;
  const { dataset, note } = stored;
  // Another batch may be using it.
  if (deletes && (await client.datasets.delete(dataset.id, { signal }).catch(ifCode("wrong_status"))))
    return note.remove();
  say(
    `A copy of the rows (${formatSize(dataset.bytes)}) stays stored until: ${command(`datasets delete ${dataset.id}`)}`,
  );
}
