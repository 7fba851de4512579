import type { VNode } from "preact";
import type { DatasetList } from "../../../../shared/schemas/datasets.ts";
import { useApi } from "../../api/hooks.ts";
import { Link } from "../../router.tsx";

/** Gives a link to a dataset, by its name where it is among the newest hundred, and otherwise by its id. */
export function useDatasetLinks(): (id: string) => VNode {
  const { data } = useApi<DatasetList>("/v1/datasets");
  return (id) => <Link to={`/datasets/${id}`}>{data?.datasets.find((each) => each.id === id)?.name ?? id}</Link>;
}
