import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import type { Appended, AppendRequest } from "../../shared/schemas/datasets.ts";
import type { AccountContext } from "../account/context.ts";
import { randomId } from "../db/ids.ts";
import { written } from "../db/write.ts";
import { fileBlobs } from "../jobs/blob-names.ts";
import { tooLarge } from "./dataset-records.ts";
import { readyDataset } from "./ready.ts";

/** The rows become a file of their own, which joins the dataset once a worker has been able to read it. */
export async function append({ rows: given }: AppendRequest, context: AccountContext): Promise<Appended> {
  const { datasets, files, env, transaction, inUrl, signal } = context;
  const record = await readyDataset(inUrl.dataset_id ?? "", "dataset_id", context);
  if (record.files >= LIMITS.datasetFiles) {
    const message = `A dataset can have ${formatCount(LIMITS.datasetFiles)} appends. Start another, and send more rows at once.`;
    throw new RequestError("limit_exceeded", message);
  }
  const text = new TextEncoder().encode(given.map((row) => `${JSON.stringify(row)}\n`).join(""));
  const room = await datasets.room(record.bytes);
  if (text.length > room) throw tooLarge(room);
  const [name, blob] = [`appended-${new Date().toISOString()}.jsonl`, fileBlobs(record.id) + randomId("appended")];
  const file = { name, blob, bytes: text.length, part_bytes: text.length };
  await written(env.BLOBS.put(`${blob}/0`, text), "the rows");
  try {
    const call = {
      type: "survey" as const,
      files: [file],
      mapping: record.given_mapping,
      is_addition: record.rows > 0,
    };
    const { rows, bad_rows, completions, problems, mapping } = await files.call(call, { reads: [blob] }, signal);
    transaction.add(datasets.insertFile(record.id, { ...file, rows, bad_rows, completions }));
    if (record.mapping === null) transaction.add(datasets.update(record.id, "ready", { mapping }));
    if (problems.length > 0 && record.problems.length < LIMITS.reportedProblems) {
      const all = [...record.problems, ...problems.map((problem) => `${name}: ${problem}`)];
      transaction.add(datasets.update(record.id, "ready", { problems: all.slice(0, LIMITS.reportedProblems) }));
    }
    return { rows, bad_rows, problems };
  } catch (error) {
    await env.BLOBS.delete(`${blob}/0`);
    throw error;
  }
}
