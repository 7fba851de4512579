// Everything that holds a dataset's text is under the dataset's prefix, so deleting the dataset leaves none of it.

export const datasetBlobs = (dataset: string): string => `datasets/${dataset}/`;
export const fileBlobs = (dataset: string): string => `${datasetBlobs(dataset)}files/`;
export const batchBlobs = (batch: string): string => `batches/${batch}/`;

/** A shard's number follows each. */
export function shardBlobs({ id, dataset_id }: { id: string; dataset_id: string }) {
  return {
    groups: `${datasetBlobs(dataset_id)}shards/${id}/`,
    placement: `${batchBlobs(id)}placement/`,
    results: `${batchBlobs(id)}results/`,
  };
}

export function evaluationBlobs({ id, dataset_id }: { id: string; dataset_id: string }) {
  return { report: `${batchBlobs(id)}report`, rows: `${datasetBlobs(dataset_id)}evaluated/${id}/` };
}

const PAGES_A_STINT = 200;

/** Gives false when there are too many for one go. */
export async function deleteBlobs(bucket: R2Bucket, prefixes: string[]): Promise<boolean> {
  let pages = 0;
  for (const prefix of prefixes) {
    for (let isMore = true; isMore; pages++) {
      if (pages >= PAGES_A_STINT) return false;
      const { objects, truncated } = await bucket.list({ prefix });
      if (objects.length > 0) await bucket.delete(objects.map(({ key }) => key));
      isMore = truncated;
    }
  }
  return true;
}
