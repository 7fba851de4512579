import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import type { ListedSearch, SearchList } from "../../../../shared/schemas/searches.ts";
import { formatNumber } from "../../../../shared/views/format.ts";
import { usePages } from "../../api/hooks.ts";
import { Card, Page, Time } from "../../components/layout.tsx";
import { Empty, Loaded, Status } from "../../components/states.tsx";
import { type Column, ListPager, Table } from "../../components/table.tsx";
import { Link } from "../../router.tsx";
import { isUnderWay } from "./under-way.ts";

const COLUMNS: Column<ListedSearch>[] = [
  { header: "Search", kind: "text", cell: ({ id, title }) => <Link to={`/searches/${id}`}>{title || id}</Link> },
  { header: "Status", cell: ({ status }) => <Status status={status} /> },
  { header: "Policy", isMinor: true, cell: ({ policy }) => policy.type },
  { header: "Prompts", kind: "number", isMinor: true, cell: ({ prompts }) => formatCount(prompts?.count ?? 1) },
  { header: "Drawn", kind: "number", isMinor: true, cell: ({ drawn }) => formatCount(drawn) },
  { header: "Verified", kind: "number", isMinor: true, cell: ({ verified }) => formatCount(verified) },
  { header: "Cost", kind: "number", cell: ({ cost }) => formatNumber(cost) },
  { header: "Created", isMinor: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

export function SearchesPage(): VNode {
  const list = usePages<SearchList>("/v1/searches", { pollWhile: ({ searches }) => searches.some(isUnderWay) });
  const empty = (
    <Empty title="No searches yet" icon="searches">
      Start one with <code>rewardline search</code> or <code>POST /v1/searches</code>, and follow it here.
    </Empty>
  );
  return (
    <Page title="Searches" description="Draw, rank and verify candidates until one passes, for the least cost.">
      <Card>
        <Loaded of={list}>
          {({ searches }) => (
            <Table label="Searches" columns={COLUMNS} rows={searches} keyOf={({ id }) => id} empty={empty} />
          )}
        </Loaded>
      </Card>
      <ListPager of={list} />
    </Page>
  );
}
