import type { VNode } from "preact";
import type { MetricsOf } from "../../../schemas/metrics.ts";
import { LineChart, type Point } from "../../charts/line-chart.tsx";
import { formatNumber } from "../../format.ts";
import { pointAt, shareAxis } from "../charts.tsx";
import { type Measured, type TaskProps, titleFor } from "../measured.ts";

function curveOf({ metrics, link }: Measured<MetricsOf<"rollouts">>, key: "reward" | "check"): Point[] {
  return metrics.curve.map((range, bin) => ({
    ...pointAt((range.from + range.to) / 2, range[key], link({ bin })),
    label: range.from === range.to ? undefined : `steps ${formatNumber(range.from)} to ${formatNumber(range.to)}`,
  }));
}

/** The two have different units, so each has its own chart, one above the other. */
export function RolloutsCharts({ scorers }: TaskProps<"rollouts">): VNode {
  const x = { label: "Training step", whole: true };
  const marksOf = ({ metrics: { parts_at_step } }: (typeof scorers)[number]) =>
    parts_at_step === null ? [] : [{ x: parts_at_step, label: "They part here" }];
  return (
    <>
      {scorers.map((scorer) => (
        <LineChart
          title={titleFor("Reward over training", scorer, scorers)}
          x={x}
          y={{ label: "Mean reward" }}
          marks={marksOf(scorer)}
          series={[{ name: scorer.name, color: scorer.index, points: curveOf(scorer, "reward") }]}
        />
      ))}
      {scorers.slice(0, 1).map((scorer) => (
        <LineChart
          title="Independent check over training"
          note="Where the reward rises and this does not, the policy is learning the reward and not the task."
          x={x}
          y={shareAxis("Right", [])}
          marks={scorers.length > 1 ? [] : marksOf(scorer)}
          series={[{ name: "Check", color: scorers.length, points: curveOf(scorer, "check") }]}
        />
      ))}
    </>
  );
}
