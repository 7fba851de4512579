import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import type { Dataset, DatasetRow } from "../../../../shared/schemas/datasets.ts";
import { useApi, useLines } from "../../api/hooks.ts";
import { remove } from "../../api/request.ts";
import { LinkButton } from "../../components/button.tsx";
import { ConfirmButton, Opener } from "../../components/dialog.tsx";
import { Card, Facts, Page, Stats, Time } from "../../components/layout.tsx";
import { formatSize } from "../../components/size.ts";
import { Empty, ErrorNotice, Loaded, Loading, Notice, Status, Warnings } from "../../components/states.tsx";
import { type Column, Table } from "../../components/table.tsx";
import { Row } from "../../components/trajectory.tsx";
import { navigate, type PageProps } from "../../router.tsx";
import { MappingDialog, mappingFacts } from "./mapping.tsx";
import { PAGE_ROWS, Pager, PromptCell, placeOf, previewOf, RowButton, RowDialog } from "./rows.tsx";

const COLUMNS: Column<DatasetRow>[] = [
  { header: "Row", cell: ({ row }) => <RowButton row={row} /> },
  { header: "Id", kind: "name", isMinor: true, cell: ({ id }) => id },
  { header: "Prompt", kind: "text", cell: (row) => <PromptCell row={row} /> },
  { header: "First completion", kind: "text", cell: ({ group }) => previewOf(group?.completions[0]) },
  { header: "Completions", kind: "number", isMinor: true, cell: ({ group }) => group?.completions.length },
];

function Rows({ dataset: { id, rows: total }, query }: { dataset: Dataset; query: URLSearchParams }): VNode {
  const { from, opened } = placeOf(query, total);
  const page = useLines<DatasetRow>(`/v1/datasets/${id}/rows?from=${from}&limit=${PAGE_ROWS}&columns=true`);
  const shown = page.data?.find(({ row }) => row === opened);
  return (
    <Card title="Rows" description="As a scorer is given them. Open one to see its whole trajectory.">
      <Pager from={from} total={total} />
      <Loaded of={page}>
        {(rows) => <Table label="Rows" columns={COLUMNS} rows={rows} empty={<Empty title="It has no rows yet" />} />}
      </Loaded>
      {opened !== undefined && (
        <RowDialog row={opened} from={from} total={total} group={shown?.group}>
          <Loaded of={page}>{() => shown && <Row row={shown} />}</Loaded>
        </RowDialog>
      )}
    </Card>
  );
}

function Overview({ dataset }: { dataset: Dataset }): VNode {
  const { status, error, rows, bad_rows, completions, bytes, problems, warnings } = dataset;
  if (status === "processing") {
    return (
      <Card title="Reading the file" description="Every row is checked and counted.">
        <Loading />
      </Card>
    );
  }
  if (status === "uploading") {
    return (
      <Notice tone="warn">Parts of this file are missing. If no upload is under way, delete it and start again.</Notice>
    );
  }
  return (
    <>
      <ErrorNotice error={error} />
      {status === "ready" && (
        <Stats
          items={[
            { label: "Rows", value: formatCount(rows) },
            { label: "Completions", value: formatCount(completions) },
            { label: "Bad rows", value: formatCount(bad_rows) },
            { label: "Size", value: formatSize(bytes) },
          ]}
        />
      )}
      <Warnings of={[...warnings, ...problems]} />
    </>
  );
}

export function DatasetPage({ id, query }: PageProps): VNode {
  const path = `/v1/datasets/${id}`;
  const found = useApi<Dataset>(path, { pollWhile: ({ status }) => status === "processing" || status === "uploading" });
  const { data } = found;
  const actions = data && (
    <>
      <ConfirmButton
        label="Delete"
        title="Delete the dataset"
        onConfirm={() => remove(path).then(() => navigate("/datasets"))}
      >
        Its rows are deleted for good. The results of its batches stay.
      </ConfirmButton>
      {(data.status === "ready" || data.status === "failed") && (
        <Opener label="Map columns" kind={data.status === "failed" ? "primary" : "plain"}>
          {(close) => <MappingDialog dataset={data} onChange={found.reload} onClose={close} />}
        </Opener>
      )}
      {data.status === "ready" && (
        <>
          <LinkButton to={`/evaluations/new?dataset=${id}`}>Evaluate</LinkButton>
          <LinkButton to={`/batches/new?dataset=${id}`} kind="primary">
            Score in a batch
          </LinkButton>
        </>
      )}
    </>
  );
  return (
    <Page
      title={data?.name ?? "Dataset"}
      badge={data && <Status status={data.status} />}
      back={{ to: "/datasets", label: "Datasets" }}
      actions={actions}
    >
      <Loaded of={found}>
        {(dataset) => (
          <>
            <Overview dataset={dataset} />
            {dataset.status === "ready" && <Rows dataset={dataset} query={query} />}
            {dataset.mapping && (
              <Card title="Columns" description="Where each field is read from.">
                <Facts items={mappingFacts(dataset)} />
              </Card>
            )}
            <Card title="Details">
              <Facts
                items={[
                  { label: "Dataset id", value: <code>{id}</code> },
                  { label: "Created", value: <Time at={dataset.created_at} /> },
                  { label: "Imported from", value: dataset.source },
                ]}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
