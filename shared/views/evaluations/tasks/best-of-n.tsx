import type { VNode } from "preact";
import { LineChart, type Series } from "../../charts/line-chart.tsx";
import { formatPercent } from "../../format.ts";
import { Outcomes, pointAt, SubsetBars, shareAxis } from "../charts.tsx";
import { Finding } from "../finding.tsx";
import { type TaskProps, titleFor } from "../measured.ts";

/** Lines with no bands, which would hide the scorers'. */
function baselines({ scorers }: TaskProps<"best_of_n">): Series[] {
  const [first] = scorers;
  if (!first) return [];
  const { curve, random, majority } = first.metrics;
  const line = (y: (point: (typeof curve)[number]) => number | null, href?: string): Series["points"] =>
    curve.map((point) => ({ x: point.k, y: y(point), href }));
  return [
    ...(majority
      ? [{ name: "Majority vote", dashed: true, points: line((point) => point.majority?.value ?? null) }]
      : []),
    {
      name: "Pass@k",
      muted: true,
      points: line((point) => point.pass_at_k.value, first.link({ outcome: "unsolved" })),
    },
    { name: "Random choice", muted: true, dashed: true, points: line(() => random.value) },
  ];
}

export function BestOfNCharts({ scorers }: TaskProps<"best_of_n">): VNode {
  const hurt = scorers.filter(({ metrics }) => metrics.hurts_past_k !== null);
  const series = scorers.map((scorer) => ({
    name: titleFor("Best of k", scorer, scorers),
    points: scorer.metrics.curve.map(({ k, best_of_k }) => pointAt(k, best_of_k, scorer.link({ outcome: "missed" }))),
  }));
  return (
    <>
      {hurt.map((scorer) => (
        <Finding
          tone="bad"
          title={titleFor(`More optimisation hurts past k = ${scorer.metrics.peak_k}`, scorer, scorers)}
        >
          {`Accuracy falls by ${formatPercent(scorer.metrics.drop.value)} from there to k = ${scorer.metrics.n}.`}
        </Finding>
      ))}
      <LineChart
        title="Accuracy against k"
        note="How often the highest-scored of k completions is right. Pass@k is what a perfect scorer would reach."
        x={{ label: "k", log: true, whole: true }}
        y={shareAxis("Right", [])}
        series={[...series, ...baselines({ scorers })]}
        marks={scorers.length > 1 ? [] : hurt.map(({ metrics }) => ({ x: metrics.peak_k, label: "Peak" }))}
      />
      <SubsetBars
        title="Best of N by subset"
        x={shareAxis("Right")}
        scorers={scorers}
        figureOf={(subset) => subset.accuracy}
      />
      <Outcomes
        scorers={scorers}
        counting="Prompts"
        note="Missed: a right completion was there, and was not alone at the top. Unsolved: none was right."
      />
    </>
  );
}
