import type { Dataset } from "../../shared/schemas/datasets.ts";
import type { DatasetRecord } from "./dataset-records.ts";

export function shownDataset(record: Omit<DatasetRecord, "sequence">, troubles: string[] = []): Dataset {
  const { id, name, error, bytes, rows, bad_rows, completions, mapping, problems, source, created_at } = record;
  const [status, warnings] = [record.status as Dataset["status"], [...record.warnings, ...troubles]];
  return {
    id,
    name,
    status,
    error,
    bytes,
    rows,
    bad_rows,
    completions,
    mapping,
    problems,
    warnings,
    source,
    created_at,
  };
}
