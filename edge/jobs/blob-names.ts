// A batch's copy of a dataset's text is under the dataset's prefix, and is deleted with it. A search keeps its own.

export const datasetBlobs = (dataset: string): string => `datasets/${dataset}/`;
export const fileBlobs = (dataset: string): string => `${datasetBlobs(dataset)}files/`;
export const batchBlobs = (batch: string): string => `batches/${batch}/`;
export const searchBlobs = (search: string): string => `searches/${search}/`;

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
