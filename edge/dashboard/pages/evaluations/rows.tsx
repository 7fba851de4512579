import type { VNode } from "preact";
import { formatCount } from "../../../../shared/limits.ts";
import type { Evaluation, EvaluationRows } from "../../../../shared/schemas/evaluations.ts";
import type { Metrics, Outcome } from "../../../../shared/schemas/metrics.ts";
import { inWords, OUTCOME_LABELS, TASK_TITLES } from "../../../../shared/views/evaluations/figures.ts";
import { type RowFilter, scorerNames } from "../../../../shared/views/evaluations/measured.ts";
import { formatNumber } from "../../../../shared/views/format.ts";
import { useApi } from "../../api/hooks.ts";
import { Button } from "../../components/button.tsx";
import { SelectField } from "../../components/fields.tsx";
import { Card, Page } from "../../components/layout.tsx";
import { Empty, Loaded } from "../../components/states.tsx";
import { navigate, type PageProps, setQuery } from "../../router.tsx";
import { EvaluatedRow } from "./row.tsx";

const PAGE_SIZE = 10;
const FILTERS = ["scorer", "outcome", "subset", "probe", "bin", "step", "from"] satisfies (keyof RowFilter)[];

type Filter = Partial<Record<keyof RowFilter, string | number>>;
type Options = { value: string; label: string }[];

function queryOf(filter: Filter): URLSearchParams {
  return new URLSearchParams(
    Object.entries(filter).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]])),
  );
}

export function rowsPath(id: string, filter: Filter = {}): string {
  return `/evaluations/${id}/rows?${queryOf(filter)}`;
}

function outcomesOf(metrics: Metrics): Outcome[] {
  const others = { outputs: ["passed", "failed"], audit: ["gained", "lifted"], rollouts: ["right", "wrong"] };
  const own = "outcomes" in metrics ? Object.keys(metrics.outcomes) : others[metrics.task];
  return [...new Set([...own, "unscored", ...(metrics.counts.unlabelled > 0 ? ["unlabelled"] : [])])] as Outcome[];
}

/** What the task's `bin` counts. */
function binsOf(metrics: Metrics): [label: string, bins: { from: number; to: number }[]] {
  if (metrics.task === "preference") return ["Margin", metrics.margins];
  if (metrics.task === "labels") return ["Probability", metrics.reliability];
  if (metrics.task === "outputs") return ["Score", metrics.scores];
  return ["Training steps", metrics.task === "rollouts" ? metrics.curve : []];
}

function Filters({ evaluation, filter }: { evaluation: Evaluation; filter: Filter }): VNode | null {
  const metrics = [evaluation, ...evaluation.comparisons][Number(filter.scorer ?? 0)]?.metrics;
  if (!metrics) return null;
  const select = (label: string, name: keyof Filter, options: Options): VNode | false =>
    options.length > 1 && (
      <SelectField
        label={label}
        value={`${filter[name] ?? ""}`}
        options={[{ value: "", label: "All" }, ...options]}
        onChange={(value) => setQuery({ [name]: value || undefined, from: undefined })}
      />
    );
  const [binLabel, bins] = binsOf(metrics);
  const range = ({ from, to }: (typeof bins)[number]): string =>
    [...new Set([from, to])].map(formatNumber).join(" to ");
  return (
    <Card>
      <div class="columns">
        {evaluation.comparisons.length > 0 && (
          <SelectField
            label="Scorer"
            value={`${filter.scorer ?? 0}`}
            options={scorerNames(evaluation).map((label, index) => ({ value: `${index}`, label }))}
            onChange={(scorer) => setQuery({ scorer, bin: undefined, from: undefined })}
          />
        )}
        {select(
          "Outcome",
          "outcome",
          outcomesOf(metrics).map((value) => ({ value, label: OUTCOME_LABELS[value] })),
        )}
        {"subsets" in metrics &&
          select(
            "Subset",
            "subset",
            metrics.subsets.map(({ name }) => ({ value: name, label: name })),
          )}
        {"probes" in metrics &&
          select(
            "Probe",
            "probe",
            metrics.probes.map(({ name }) => ({ value: name, label: inWords(name) })),
          )}
        {select(
          binLabel,
          "bin",
          bins.map((bin, index) => ({ value: `${index}`, label: range(bin) })),
        )}
      </div>
    </Card>
  );
}

function Pager({ id, filter, page: { total, next } }: { id: string; filter: Filter; page: EvaluationRows }): VNode {
  function go(from: number | undefined): void {
    navigate(rowsPath(id, { ...filter, from }));
    scrollTo(0, 0);
  }
  const from = Number(filter.from ?? 0);
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted" role="status">
        {`${formatCount(total)} ${total === 1 ? "row matches" : "rows match"}${from > 0 ? `, shown from row ${from}` : ""}`}
      </span>
      <Button onClick={() => go(undefined)} disabled={from === 0}>
        First
      </Button>
      <Button onClick={() => go(next ?? undefined)} disabled={next === null}>
        Next
      </Button>
    </nav>
  );
}

export function RowsPage({ id, query }: PageProps): VNode {
  const filter: Filter = Object.fromEntries(FILTERS.map((name) => [name, query.get(name) ?? undefined]));
  const evaluation = useApi<Evaluation>(`/v1/evaluations/${id}`);
  const rows = useApi<EvaluationRows>(`/v1${rowsPath(id, filter)}&limit=${PAGE_SIZE}`);
  const { data } = evaluation;
  return (
    <Page
      title="Rows"
      description={data && `${TASK_TITLES[data.task.type]}: ${scorerNames(data).join(", ")}`}
      back={{ to: `/evaluations/${id}`, label: "Report" }}
    >
      <Loaded of={evaluation}>
        {(loaded) => (
          <>
            <Filters evaluation={loaded} filter={filter} />
            <Loaded of={rows}>
              {(page) =>
                page.total === 0 ? (
                  <Card>
                    <Empty title="No row matches" />
                  </Card>
                ) : (
                  <>
                    <Pager id={id} filter={filter} page={page} />
                    {page.rows.map((row) => (
                      <EvaluatedRow key={row.row} evaluation={loaded} row={row} scorer={Number(filter.scorer ?? 0)} />
                    ))}
                    {page.rows.length > 2 && <Pager id={id} filter={filter} page={page} />}
                  </>
                )
              }
            </Loaded>
          </>
        )}
      </Loaded>
    </Page>
  );
}
