import type { VNode } from "preact";
import { formatCount } from "../../../limits.ts";
import type { MetricsOf } from "../../../schemas/metrics.ts";
import { LineChart, type Point, type Series } from "../../charts/line-chart.tsx";
import { formatNumber } from "../../format.ts";
import { Outcomes, pointAt, SubsetBars, shareAxis } from "../charts.tsx";
import { type LinkToRows, type Measured, type TaskProps, titleFor } from "../measured.ts";

type Labels = MetricsOf<"labels">;

function diagonal(name: string): Series {
  return { name, muted: true, dashed: true, points: [0, 1].map((each) => ({ x: each, y: each })) };
}

function reliabilityPoints(bins: Labels["reliability"], link?: LinkToRows): Point[] {
  return bins.flatMap(({ probability, pass_rate, count }, bin) =>
    probability === null
      ? []
      : [{ ...pointAt(probability, pass_rate, link?.({ bin })), label: `n = ${formatCount(count)}` }],
  );
}

function Reliability({ scorer, title }: { scorer: Measured<Labels>; title: string }): VNode {
  const { reliability, calibration, ece } = scorer.metrics;
  const fit = calibration
    ? ` Fitted to these rows, a calibration takes the error from ${formatNumber(ece.value)} to ${formatNumber(calibration.ece.value)}.`
    : "";
  return (
    <LineChart
      title={title}
      note={`On the diagonal, a score is as likely to be right as it says.${fit}`}
      x={shareAxis("Probability")}
      y={shareAxis("Right")}
      series={[
        { name: "As scored", scatter: true, points: reliabilityPoints(reliability, scorer.link) },
        ...(calibration
          ? [{ name: "Calibrated", scatter: true, points: reliabilityPoints(calibration.reliability) }]
          : []),
        diagonal("Perfect"),
      ]}
    />
  );
}

function rocPoints({ sweep }: Labels): Point[] {
  return sweep.flatMap(({ threshold, false_accepts, false_rejects }) =>
    false_accepts && false_rejects
      ? [{ x: false_accepts.value, y: 1 - false_rejects.value, label: `threshold ${formatNumber(threshold)}` }]
      : [],
  );
}

function ErrorRates({ scorer: { metrics, link }, title }: { scorer: Measured<Labels>; title: string }): VNode {
  const line = (key: "false_accepts" | "false_rejects"): Point[] =>
    metrics.sweep.map((each) => pointAt(each.threshold, each[key]));
  return (
    <LineChart
      title={title}
      note="A completion is accepted when it scores at least the threshold."
      rowsHref={link({})}
      x={{ label: "Threshold" }}
      y={shareAxis("Errors")}
      marks={metrics.threshold === null ? [] : [{ x: metrics.threshold, label: "In use" }]}
      series={[
        { name: "False accepts", points: line("false_accepts") },
        { name: "False rejects", points: line("false_rejects") },
      ]}
    />
  );
}

/** Accuracy and the errors depend on it, and it is easily another than was meant. */
function acceptance({ name, metrics: { threshold } }: Measured<Labels>, scorers: Measured[]): string {
  const rule = threshold === null ? "by its own verdicts" : `a score of at least ${formatNumber(threshold)}`;
  return `${scorers.length > 1 ? name : "The scorer"} accepts ${rule}.`;
}

export function LabelsCharts({ scorers }: TaskProps<"labels">): VNode {
  const curves = scorers.map(({ name, metrics }) => ({ name, points: rocPoints(metrics) }));
  return (
    <>
      <div class="report-columns">
        {scorers.map((scorer) => (
          <>
            <Reliability scorer={scorer} title={titleFor("Reliability", scorer, scorers)} />
            <ErrorRates scorer={scorer} title={titleFor("Errors by threshold", scorer, scorers)} />
          </>
        ))}
        <LineChart
          title="ROC curve"
          rowsHref={scorers[0]?.link({})}
          note="Each point is a threshold. The top left corner is perfect."
          x={shareAxis("Wrong ones accepted")}
          y={shareAxis("Right ones accepted")}
          series={curves.some(({ points }) => points.length > 0) ? [...curves, diagonal("Chance")] : []}
        />
        <Outcomes
          scorers={scorers}
          counting="Completions"
          note={scorers.map((scorer) => acceptance(scorer, scorers)).join(" ")}
        />
      </div>
      <SubsetBars
        title="AUC by subset"
        note="A subset whose labels are all the same has none."
        x={{ label: "AUC", include: [1] }}
        scorers={scorers}
        figureOf={(subset) => subset.auc}
      />
    </>
  );
}
