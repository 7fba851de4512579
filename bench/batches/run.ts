import assert from "node:assert";
import { type BatchRequest, type ResultLine, Rewardline } from "../../cli/client/index.ts";

/** From a batch's creation to the last line of its results. */
export async function runBatch(
  client: Rewardline,
  request: BatchRequest,
  take: (line: ResultLine) => void,
): Promise<void> {
  const { id } = await client.batches.create(request);
  const { status, error } = await client.batches.wait(id);
  assert.equal(status, "completed", error?.message);
  for await (const line of client.batches.results(id)) take(line);
}

export async function storedDataset(client: Rewardline, file: string | Uint8Array): Promise<string> {
  const { id, error } = await client.datasets.wait((await client.datasets.upload(file)).id);
  assert.equal(error, null);
  return id;
}

/** A paying account, so that all is metered. */
export async function customerOf({ client, url }: { client: Rewardline; url: string }): Promise<Rewardline> {
  const { id, key } = await client.accounts.create({ name: "Benchmark" });
  await client.accounts.credit(id, { amount_micros: 1e12 });
  return new Rewardline({ url, key, retries: 0 });
}
