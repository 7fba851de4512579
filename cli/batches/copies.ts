// Brings a file or an s3:// URL into a dataset, and takes up the copy that an earlier command began.
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Dataset, type Mapping, RewardlineError } from "../client/index.ts";
import { digestOf, hasChanged, type InputFile } from "../files/input-file.ts";
import { showingBytes } from "../terminal/progress.ts";
import { say } from "../terminal/say.ts";
import { formatSize } from "../terminal/wording.ts";
import { type Connection, ifCode } from "./connection.ts";
import type { CopyEntry, Journal, Note } from "./journal.ts";

export interface Copy {
  /** Ready. */
  dataset: Dataset;
  /** Once it is removed, the same file gets a new copy. */
  note: Note<CopyEntry>;
}

export interface Copying {
  /** A copy that `batch` may delete is kept apart from one that was asked for as a dataset. */
  purpose: "batch" | "dataset";
  name?: string | undefined;
  mapping: Mapping | undefined;
}

export async function uploadedCopy(
  connection: Connection,
  journal: Journal,
  file: InputFile,
  { purpose, name = basename(file.path), mapping }: Copying,
): Promise<Copy> {
  const { client, signal } = connection;
  const note = await journal.note("copy", { purpose, name, mapping, sha256: file.sha256 });
  const earlier = await unchangedCopy(connection, note);
  if (earlier) say(`${earlier.upload ? "Going on with the upload" : "This file is already stored as"} ${earlier.id}.`);
  let entry = note.begin({ key: randomUUID() });
  try {
    const { id } = await showingBytes("Uploading", file.entry.size, (report) =>
      client.datasets.upload(file.path, {
        ...{ name, mapping, signal, resume: entry.dataset, idempotencyKey: entry.key },
        onProgress({ id, bytes }) {
          if (entry.dataset === undefined) entry = note.write({ ...entry, dataset: id });
          report(bytes);
        },
      }),
    );
    if (await hasChanged(file)) {
      const message = `${file.path} changed while it was uploaded. Run the command again once it is finished.`;
      throw new RewardlineError({ code: "file_changed", message });
    }
    return await readied(connection, note, entry, id);
  } catch (error) {
    if (error instanceof RewardlineError && error.code === "file_changed") await discard(connection, note);
    throw error;
  }
}

/** Objects can change under their URL, so they are imported afresh, and compared with any that a batch awaits. */
export async function importedCopy(
  connection: Connection,
  journal: Journal,
  url: string,
  mapping: Mapping | undefined,
): Promise<Copy> {
  const { client, signal } = connection;
  const pending = await journal.note("copy", { url, mapping, isPending: true });
  const start = async (): Promise<CopyEntry & { dataset: string }> => {
    const { key, dataset } = pending.begin({ key: randomUUID() });
    const id = dataset ?? (await client.datasets.import({ url, mapping }, { idempotencyKey: key, signal })).id;
    return { ...pending.write({ key, dataset: id }), dataset: id };
  };
  if (pending.read()) {
    await start();
    await discard(connection, pending);
  }
  const entry = await start();
  say(`Importing ${url}.`);
  const fresh = (await readied(connection, pending, entry, entry.dataset)).dataset;

  const note = await journal.note("copy", { url, mapping });
  const earlier = await unchangedCopy(connection, note);
  const isAwaited = earlier && journal.runs().some(({ entry }) => entry.request.dataset === earlier.id);
  if (isAwaited && (await hasSameRows(connection, earlier, fresh))) {
    await discard(connection, pending);
    return { dataset: earlier, note };
  }
  note.write({ ...entry, ready: stateOf(fresh) });
  pending.remove();
  return { dataset: fresh, note };
}

/** Waits for a dataset to be read, and throws unless it is then ready. */
export async function readyDataset({ client, signal }: Connection, id: string): Promise<Dataset> {
  const dataset = await client.datasets.wait(id, { signal });
  if (dataset.status === "ready") return dataset;
  throw new Error(
    dataset.error ? `Cannot read ${dataset.name}. ${dataset.error.message}` : `${id} is still uploading.`,
  );
}

export function stateOf({ bytes, rows, mapping }: Dataset): CopyEntry["ready"] {
  return { bytes, rows, mapping };
}

async function readied(connection: Connection, note: Note<CopyEntry>, entry: CopyEntry, id: string): Promise<Copy> {
  const { client, signal } = connection;
  let isSaid = false;
  const dataset = await client.datasets.wait(id, {
    signal,
    onProgress({ status, bytes }) {
      if (status === "processing" && bytes > 2 ** 24 && !isSaid) say(`Reading the rows of ${formatSize(bytes)}.`);
      isSaid ||= bytes > 2 ** 24;
    },
  });
  if (dataset.status !== "ready") {
    await discard(connection, note);
    throw new Error(`Cannot read ${dataset.name}. ${dataset.error?.message}`);
  }
  note.write({ ...entry, ready: stateOf(dataset) });
  return { dataset, note };
}

/** The note's dataset. One that has since been deleted, appended to or remapped no longer stands for its file. */
async function unchangedCopy({ client, signal }: Connection, note: Note<CopyEntry>): Promise<Dataset | undefined> {
  const { dataset: id, ready } = note.read() ?? {};
  if (id === undefined) return undefined;
  const dataset = await client.datasets.get(id, { signal }).catch(ifCode("not_found"));
  if (dataset && (!ready || (dataset.status === "ready" && isDeepStrictEqual(stateOf(dataset), ready)))) return dataset;
  note.remove();
  return undefined;
}

async function hasSameRows({ client, signal }: Connection, one: Dataset, other: Dataset): Promise<boolean> {
  if (!isDeepStrictEqual(stateOf(one), stateOf(other))) return false;
  const digest = ({ id, bytes }: Dataset): Promise<string> =>
    digestOf(client.datasets.download(id, { signal }), "Comparing", bytes);
  return (await digest(one)) === (await digest(other));
}

async function discard({ client, signal }: Connection, note: Note<CopyEntry>): Promise<void> {
  const id = note.read()?.dataset;
  if (id !== undefined) await client.datasets.delete(id, { signal }).catch(ifCode("not_found"));
  note.remove();
}
