import type { AccountParts } from "../account/context.ts";
import { datasetBlobs, fileBlobs } from "../jobs/blob-names.ts";
import { deleteBlobs } from "../jobs/delete-blobs.ts";
import type { JobKind } from "../jobs/job-runner.ts";
import type { DatasetRecord } from "./dataset-records.ts";

/** Imports a dataset, reads it through, or deletes it. An upload is due once it has been left too long. */
export function datasetJob(parts: AccountParts): JobKind {
  const { datasets, files, buckets, env } = parts;

  async function copyObjects({ id, source }: DatasetRecord, signal: AbortSignal): Promise<boolean> {
    // An earlier attempt may have left some.
    if (!(await deleteBlobs(env.BLOBS, [fileBlobs(id)]))) return true;
    const [from, max_bytes] = await Promise.all([buckets.open(source ?? "", "url"), datasets.room(0)]);
    const to = `${fileBlobs(id)}imported`;
    const copied = await files.call({ type: "import", from, to, max_bytes }, { writes: [to] }, signal);
    await datasets.refuseOverflow(copied.files.reduce((sum, { bytes }) => sum + bytes, 0));
    await datasets.insertFiles(id, copied.files, copied.warnings);
    return true;
  }

  async function survey(record: DatasetRecord, signal: AbortSignal): Promise<boolean> {
    const { id, given_mapping: mapping } = record;
    const stored = { files: await datasets.files(id, record.files), mapping };
    const found = await files.call({ type: "survey", ...stored }, { reads: [fileBlobs(id)] }, signal);
    const warnings = [...record.warnings, ...found.warnings];
    await datasets.update(id, "processing", { ...found, warnings, status: "ready", due_at: null });
    return false;
  }

  return {
    async work(id, { signal }) {
      const record = await datasets.get(id);
      if (record?.due_at == null || record.due_at > Date.now()) return false;
      if (record.status === "processing")
        return (record.source && record.files === 0 ? copyObjects : survey)(record, signal);
      if (record.status !== "deleting") {
        await datasets.update(id, record.status, { status: "deleting" });
        return true;
      }
      if (!(await deleteBlobs(env.BLOBS, [datasetBlobs(id)]))) return true;
      await datasets.remove(id);
      return false;
    },
    async giveUp(id, error) {
      if ((await datasets.get(id))?.files === 0) await deleteBlobs(env.BLOBS, [fileBlobs(id)]);
      await datasets.update(id, "processing", { status: "failed", error, due_at: null });
    },
  };
}
