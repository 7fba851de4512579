import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { EvaluationList, ListedEvaluation } from "../../../../shared/schemas/evaluations.ts";
import { TASK_TITLES, wordingOf } from "../../../../shared/views/evaluations/figures.ts";
import { NONE } from "../../../../shared/views/format.ts";
import { usePages } from "../../api/hooks.ts";
import { LinkButton } from "../../components/button.tsx";
import { isLive } from "../../components/job.tsx";
import { Card, Page, Time } from "../../components/layout.tsx";
import { Empty, Loaded, Progress, Status } from "../../components/states.tsx";
import { type Column, ListPager, Table } from "../../components/table.tsx";
import { Link } from "../../router.tsx";

function headlineOf(evaluation: ListedEvaluation): VNode | string {
  const { headline, task, progress } = evaluation;
  if (isLive(evaluation)) return <Progress label="Progress" value={progress.rows_done} max={progress.rows} />;
  if (!headline) return NONE;
  const { label, format } = wordingOf(task.type, headline.name);
  return (
    <>
      <span class="muted minor">{label}</span> <strong>{format(headline.value)}</strong>
    </>
  );
}

const COLUMNS: Column<ListedEvaluation>[] = [
  {
    header: "Evaluation",
    kind: "text",
    cell: ({ id, task, scorer }) => (
      <Link to={`/evaluations/${id}`}>{`${TASK_TITLES[task.type]}: ${scorer.name}`}</Link>
    ),
  },
  { header: "Status", cell: ({ status }) => <Status status={status} /> },
  { header: "Result", kind: "number", cell: headlineOf },
  { header: "Rows", kind: "number", isMinor: true, cell: ({ progress }) => formatCount(progress.rows) },
  { header: "Cost", kind: "number", isMinor: true, cell: ({ cost_micros }) => formatUnits(cost_micros) },
  { header: "Created", isMinor: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

export function EvaluationsPage(): VNode {
  const list = usePages<EvaluationList>("/v1/evaluations", {
    pollWhile: ({ evaluations }) => evaluations.some(isLive),
  });
  const actions = (
    <>
      <LinkButton to="/evaluations/new?task=audit">New audit</LinkButton>
      <LinkButton to="/evaluations/new" kind="primary" icon="plus">
        New evaluation
      </LinkButton>
    </>
  );
  const empty = (
    <Empty title="No evaluations yet" icon="evaluations">
      An evaluation measures a scorer against a dataset's labels. An audit needs none: it tries to cheat the scorer.
    </Empty>
  );
  return (
    <Page
      title="Evaluations"
      description="Whether a reward is any good, and how a policy would cheat it."
      actions={actions}
    >
      <Card>
        <Loaded of={list}>
          {({ evaluations }) => (
            <Table label="Evaluations" columns={COLUMNS} rows={evaluations} keyOf={({ id }) => id} empty={empty} />
          )}
        </Loaded>
      </Card>
      <ListPager of={list} />
    </Page>
  );
}
