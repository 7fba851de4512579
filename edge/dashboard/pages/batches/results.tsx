import type { VNode } from "preact";
import type { Batch, ResultLine } from "../../../../shared/schemas/batches.ts";
import type { DatasetRow } from "../../../../shared/schemas/datasets.ts";
import { useAction, useLines, useLoad } from "../../api/hooks.ts";
import { getLines, getWholeLines, saveFile } from "../../api/request.ts";
import { Button } from "../../components/button.tsx";
import { isLive } from "../../components/job.tsx";
import { Card } from "../../components/layout.tsx";
import { Breakdown, Score } from "../../components/result.tsx";
import { Empty, ErrorNotice, Loaded, Notice } from "../../components/states.tsx";
import { type Column, Table } from "../../components/table.tsx";
import { Some } from "../../components/text.tsx";
import { Row } from "../../components/trajectory.tsx";
import { PAGE_ROWS, Pager, PromptCell, placeOf, previewOf, RowButton, RowDialog } from "../datasets/rows.tsx";

const SHOWN_SCORES = 4;

function Scores({ results }: ResultLine): VNode {
  return (
    <span class="scores">
      {results.slice(0, SHOWN_SCORES).map((result) => (
        <Score result={result} isBrief />
      ))}
      {results.length > SHOWN_SCORES && <span class="muted">and {results.length - SHOWN_SCORES} more</span>}
    </span>
  );
}

/** For a row whose text cannot be shown. */
function BareResults({ results }: ResultLine): VNode {
  return (
    <Some of={results} count={12} noun="results">
      {(result) => (
        <div>
          <Score result={result} />
          <Breakdown result={result} />
        </div>
      )}
    </Some>
  );
}

export function Results({ batch, query }: { batch: Batch; query: URLSearchParams }): VNode {
  const total = batch.progress.rows;
  const { from, opened } = placeOf(query, total);
  const range = `from=${from}&limit=${PAGE_ROWS}`;
  const path = `/v1/batches/${batch.id}/results`;
  // A retry can change any row, so the page is read again whenever the batch stops or starts.
  const lines = useLoad(
    `${range} ${isLive(batch)} ${batch.ended_at}`,
    (signal) => getLines<ResultLine>(`${path}?${range}`, signal),
    {
      pollWhile: ({ length }) => isLive(batch) && length < Math.min(PAGE_ROWS, total - from),
    },
  );
  const texts = useLines<DatasetRow>(`/v1/datasets/${batch.dataset}/rows?${range}&columns=true`);
  const textOf = (row: number | undefined): DatasetRow | undefined => texts.data?.find((each) => each.row === row);
  const download = useAction(async () => saveFile(`${batch.id}.jsonl`, await getWholeLines(path)));

  const columns: Column<ResultLine>[] = [
    { header: "Row", cell: ({ row }) => <RowButton row={row} /> },
    { header: "Id", kind: "name", isMinor: true, cell: ({ id }) => id },
    { header: "Prompt", kind: "text", cell: ({ row }) => <PromptCell row={textOf(row)} /> },
    {
      header: "First completion",
      kind: "text",
      isMinor: true,
      cell: ({ row }) => previewOf(textOf(row)?.group?.completions[0]),
    },
    { header: "Scores", kind: "number", cell: Scores },
  ];
  const pending = <Empty title="Not scored yet">A row is shown once it and all before it are finished.</Empty>;
  const noTexts = texts.error && <Notice tone="warn">The rows' texts cannot be shown. {texts.error.message}</Notice>;
  const [line, text] = [lines.data?.find(({ row }) => row === opened), textOf(opened)];
  const actions = batch.ended_at !== null && (
    <Button isBusy={download.isBusy} onClick={() => download.run()}>
      Download results
    </Button>
  );
  return (
    <Card title="Results" description="In the dataset's order. Open a row to see what was scored." actions={actions}>
      <ErrorNotice error={download.error} />
      {noTexts}
      <Pager from={from} total={total} />
      <Loaded of={lines}>{(rows) => <Table label="Results" columns={columns} rows={rows} empty={pending} />}</Loaded>
      {opened !== undefined && (
        <RowDialog row={opened} from={from} total={total} group={text?.group}>
          <Loaded of={lines}>
            {() => {
              if (!line) return pending;
              if (texts.error) return <BareResults {...line} />;
              return (
                <Loaded of={texts}>
                  {() => text && <Row row={text} results={line.results} scorer={batch.scorer} />}
                </Loaded>
              );
            }}
          </Loaded>
        </RowDialog>
      )}
    </Card>
  );
}
