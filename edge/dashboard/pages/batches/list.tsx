import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { Batch, BatchList } from "../../../../shared/schemas/batches.ts";
import { formatNumber, NONE } from "../../../../shared/views/format.ts";
import { usePages } from "../../api/hooks.ts";
import { LinkButton } from "../../components/button.tsx";
import { isLive } from "../../components/job.tsx";
import { Card, Page, Time } from "../../components/layout.tsx";
import { Empty, Loaded, Progress, Status } from "../../components/states.tsx";
import { type Column, ListPager, Table } from "../../components/table.tsx";
import { Link } from "../../router.tsx";
import { useDatasetLinks } from "../datasets/link.tsx";

function rowsOf({ status, progress: { rows, rows_done } }: Batch): VNode | string {
  return status === "completed" ? formatCount(rows) : <Progress label="Progress" value={rows_done} max={rows} />;
}

export function BatchesPage(): VNode {
  const list = usePages<BatchList>("/v1/batches", { pollWhile: ({ batches }) => batches.some(isLive) });
  const linkTo = useDatasetLinks();
  const columns: Column<Batch>[] = [
    { header: "Scorer", kind: "text", cell: ({ id, scorer }) => <Link to={`/batches/${id}`}>{scorer.name}</Link> },
    { header: "Dataset", kind: "text", isMinor: true, cell: ({ dataset }) => linkTo(dataset) },
    { header: "Status", cell: ({ status }) => <Status status={status} /> },
    { header: "Rows", kind: "number", cell: rowsOf },
    {
      header: "Mean",
      kind: "number",
      isMinor: true,
      cell: ({ summary }) => (summary?.mean == null ? NONE : formatNumber(summary.mean)),
    },
    { header: "Cost", kind: "number", isMinor: true, cell: ({ cost_micros }) => formatUnits(cost_micros) },
    { header: "Started", kind: "number", isMinor: true, cell: ({ created_at }) => <Time at={created_at} /> },
  ];
  const empty = (
    <Empty title="No batches yet" icon="batches">
      A batch scores every row of a dataset, and goes on when you close this page.
    </Empty>
  );
  return (
    <Page
      title="Batches"
      description="Whole datasets, scored in the background."
      actions={
        <LinkButton to="/batches/new" kind="primary" icon="plus">
          New batch
        </LinkButton>
      }
    >
      <Card>
        <Loaded of={list}>
          {({ batches }) => <Table label="Batches" columns={columns} rows={batches} empty={empty} />}
        </Loaded>
        <ListPager of={list} />
      </Card>
    </Page>
  );
}
