import type { VNode } from "preact";
import { DASHBOARD_PATH } from "../../../../shared/dashboard.ts";
import { formatUnits } from "../../../../shared/money/pricing.ts";
import type { Dataset } from "../../../../shared/schemas/datasets.ts";
import type { Evaluation } from "../../../../shared/schemas/evaluations.ts";
import { TASK_TITLES } from "../../../../shared/views/evaluations/figures.ts";
import { scorerNames } from "../../../../shared/views/evaluations/measured.ts";
import { EvaluationReport } from "../../../../shared/views/evaluations/report.tsx";
import { useApi } from "../../api/hooks.ts";
import { LinkButton } from "../../components/button.tsx";
import { isLive, JobControls, JobProgress } from "../../components/job.tsx";
import { Card, Facts, Page, Time } from "../../components/layout.tsx";
import { Loaded, Status } from "../../components/states.tsx";
import { Folded } from "../../components/text.tsx";
import { Link, type PageProps } from "../../router.tsx";
import { SaveCalibration } from "./calibration.tsx";
import { rowsPath } from "./rows.tsx";

function Details({ evaluation }: { evaluation: Evaluation }): VNode {
  const { id, dataset, task, group_by, cost_micros, max_cost_micros, created_at, ended_at } = evaluation;
  // An evaluation outlives its dataset, whose id then stands for its name.
  const name = useApi<Dataset>(`/v1/datasets/${dataset}`).data?.name;
  const facts = [
    {
      label: "Dataset",
      value: name === undefined ? <code>{dataset}</code> : <Link to={`/datasets/${dataset}`}>{name}</Link>,
    },
    { label: "Grouped by", value: group_by },
    {
      label: "Cost",
      value: formatUnits(cost_micros),
      note: max_cost_micros !== null && `Capped at ${formatUnits(max_cost_micros)}`,
    },
    { label: "Created", value: <Time at={created_at} /> },
    { label: "Ended", value: ended_at && <Time at={ended_at} /> },
    { label: "Id", value: <code>{id}</code> },
  ];
  const scorers = [evaluation, ...evaluation.comparisons].map(({ scorer }) => scorer);
  return (
    <Card title="Details">
      <Facts items={facts} />
      <Folded label="Task and scorers" value={{ task, scorers }} />
    </Card>
  );
}

export function EvaluationPage({ id }: PageProps): VNode {
  const path = `/v1/evaluations/${id}`;
  const evaluation = useApi<Evaluation>(path, { pollWhile: isLive });
  const { data, reload } = evaluation;
  const actions = data && (
    <>
      {data.metrics && <LinkButton to={rowsPath(id)}>Browse the rows</LinkButton>}
      <JobControls path={path} noun="evaluation" job={data} onChange={reload} listPath="/evaluations" />
    </>
  );
  return (
    <Page
      title={data ? TASK_TITLES[data.task.type] : "Evaluation"}
      description={data && scorerNames(data).join(", ")}
      back={{ to: "/evaluations", label: "Evaluations" }}
      badge={data && <Status status={data.status} />}
      actions={actions}
    >
      <Loaded of={evaluation}>
        {(loaded) => (
          <>
            {loaded.metrics ? (
              <>
                <EvaluationReport evaluation={loaded} link={(filter) => DASHBOARD_PATH + rowsPath(id, filter)} />
                <SaveCalibration evaluation={loaded} />
              </>
            ) : (
              <JobProgress job={loaded} />
            )}
            <Details evaluation={loaded} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
