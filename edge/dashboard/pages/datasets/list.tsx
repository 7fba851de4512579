import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import type { Dataset, DatasetList } from "../../../../shared/schemas/datasets.ts";
import { usePages } from "../../api/hooks.ts";
import { Opener } from "../../components/dialog.tsx";
import { Card, Page, Time } from "../../components/layout.tsx";
import { formatSize } from "../../components/size.ts";
import { Empty, Loaded, Status } from "../../components/states.tsx";
import { type Column, ListPager, Table } from "../../components/table.tsx";
import { Link } from "../../router.tsx";
import { ImportDialog, Upload } from "./upload.tsx";

const COLUMNS: Column<Dataset>[] = [
  { header: "Name", kind: "text", cell: ({ id, name }) => <Link to={`/datasets/${id}`}>{name}</Link> },
  { header: "Status", cell: ({ status }) => <Status status={status} /> },
  { header: "Rows", kind: "number", cell: ({ rows }) => formatCount(rows) },
  { header: "Completions", kind: "number", isMinor: true, cell: ({ completions }) => formatCount(completions) },
  { header: "Size", kind: "number", isMinor: true, cell: ({ bytes }) => formatSize(bytes) },
  { header: "Created", kind: "number", isMinor: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

export function DatasetsPage(): VNode {
  const list = usePages<DatasetList>("/v1/datasets", {
    pollWhile: ({ datasets }) => datasets.some(({ status }) => status === "processing"),
  });
  const empty = (
    <Empty title="No datasets yet" icon="datasets">
      Upload prompts with their completions, to score them in a batch or to evaluate a scorer on them.
    </Empty>
  );
  return (
    <Page
      title="Datasets"
      description="Stored rows, for batches and evaluations."
      actions={<Opener label="Import from S3">{(close) => <ImportDialog onClose={close} />}</Opener>}
    >
      <Upload />
      <Card>
        <Loaded of={list}>
          {({ datasets }) => <Table label="Datasets" columns={COLUMNS} rows={datasets} empty={empty} />}
        </Loaded>
        <ListPager of={list} />
      </Card>
    </Page>
  );
}
