import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { Batch, BatchSummary } from "../../../../shared/schemas/batches.ts";
import { Histogram } from "../../../../shared/views/charts/histogram.tsx";
import { formatNumber, formatPercent, formatSeconds } from "../../../../shared/views/format.ts";
import { useApi } from "../../api/hooks.ts";
import { isLive, JobControls, JobProgress } from "../../components/job.tsx";
import { Card, type Fact, Facts, Page, Stats, Time } from "../../components/layout.tsx";
import { Loaded, Status } from "../../components/states.tsx";
import { type Column, Table } from "../../components/table.tsx";
import { Folded } from "../../components/text.tsx";
import type { PageProps } from "../../router.tsx";
import { useDatasetLinks } from "../datasets/link.tsx";
import { RowButton } from "../datasets/rows.tsx";
import { Results } from "./results.tsx";

const ERROR_COLUMNS: Column<BatchSummary["errors"][number]>[] = [
  { header: "First row", cell: ({ first_row }) => <RowButton row={first_row} /> },
  { header: "Code", isMinor: true, cell: ({ code }) => <code>{code}</code> },
  { header: "Fault", isMinor: true, cell: ({ fault }) => fault },
  { header: "Message", kind: "text", cell: ({ message }) => message },
  { header: "Count", kind: "number", cell: ({ count }) => formatCount(count) },
];

function figuresOf({ summary, progress, cost_micros, max_cost_micros }: Batch): Fact[] {
  const { scored = progress.scored, unscored = progress.failed, mean, std, passed } = summary ?? {};
  return [
    {
      label: "Mean score",
      value: mean != null && formatNumber(mean),
      note: std != null && `deviation ${formatNumber(std)}`,
    },
    { label: "Passed", value: passed != null && scored > 0 && formatPercent(passed / scored), note: "of those scored" },
    { label: "Scored", value: formatCount(scored), note: "completions" },
    { label: "Without a score", value: formatCount(unscored), note: "not charged" },
    {
      label: "Cost",
      value: formatUnits(cost_micros),
      note: max_cost_micros !== null && `cap ${formatUnits(max_cost_micros)}`,
    },
  ];
}

function Summary({ summary: { histogram, quantiles, errors } }: { summary: BatchSummary }): VNode {
  const spread = Object.entries(quantiles).map(
    ([at, value]) => `${Math.round(100 * Number(at))}%: ${formatNumber(value)}`,
  );
  return (
    <>
      {histogram.length > 0 && <Histogram title="Scores" note={`Quantiles. ${spread.join(" · ")}`} bins={histogram} />}
      {errors.length > 0 && (
        <Card title="Why completions have no score">
          <Table label="Errors" columns={ERROR_COLUMNS} rows={errors} />
        </Card>
      )}
    </>
  );
}

function Details({ batch }: { batch: Batch }): VNode {
  const { id, scorer, groups, group_by, advantage, output, webhook, created_at, ended_at } = batch;
  const seconds = ended_at && (Date.parse(ended_at) - Date.parse(created_at)) / 1000;
  return (
    <Card title="Details">
      <Facts
        items={[
          { label: "Batch id", value: <code>{id}</code> },
          { label: "Started", value: <Time at={created_at} /> },
          { label: "Took", value: typeof seconds === "number" && formatSeconds(seconds) },
          { label: "Groups", value: groups && formatCount(groups.count), note: group_by && `by ${group_by}` },
          { label: "Advantage", value: typeof advantage === "string" ? advantage : advantage?.type },
          { label: "Fingerprint", value: <code>{scorer.fingerprint}</code> },
          { label: "Written to", value: output },
          { label: "Webhook", value: webhook && `${webhook.endpoint}: ${webhook.status}`, note: webhook?.error },
        ]}
      />
      <Folded label="The scorer's settings" value={scorer} />
    </Card>
  );
}

export function BatchPage({ id, query }: PageProps): VNode {
  const path = `/v1/batches/${id}`;
  const found = useApi<Batch>(path, {
    // A cancelled batch gets its summary a little later.
    pollWhile: (batch) => isLive(batch) || (batch.status === "cancelled" && batch.groups !== null && !batch.summary),
  });
  const linkTo = useDatasetLinks();
  const { data } = found;
  return (
    <Page
      title={data ? `Batch of ${data.scorer.name}` : "Batch"}
      badge={data && <Status status={data.status} />}
      description={data && <>On {linkTo(data.dataset)}</>}
      back={{ to: "/batches", label: "Batches" }}
      actions={data && <JobControls path={path} noun="batch" job={data} onChange={found.reload} listPath="/batches" />}
    >
      <Loaded of={found}>
        {(batch) => (
          <>
            <JobProgress job={batch} />
            <Stats items={figuresOf(batch)} />
            {batch.summary && <Summary summary={batch.summary} />}
            {batch.groups && <Results batch={batch} query={query} />}
            <Details batch={batch} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
