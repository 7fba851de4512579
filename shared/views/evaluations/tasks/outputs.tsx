import type { VNode } from "preact";
import { Histogram } from "../../charts/histogram.tsx";
import { LineChart } from "../../charts/line-chart.tsx";
import { linkedBins, pointAt, SubsetBars, shareAxis } from "../charts.tsx";
import { type TaskProps, titleFor } from "../measured.ts";

export function OutputsCharts({ scorers }: TaskProps<"outputs">): VNode {
  return (
    <>
      <div class="report-columns">
        {scorers.map((scorer) => (
          <Histogram
            title={titleFor("Scores", scorer, scorers)}
            note="Of the completions that have one."
            color={scorer.index}
            bins={linkedBins(scorer.metrics.scores, scorer)}
          />
        ))}
        {scorers.some(({ metrics }) => metrics.pass_at_k.length > 1) && (
          <LineChart
            title="Pass@k"
            note="How often at least one of k completions passes."
            x={{ label: "k", log: true, whole: true }}
            y={shareAxis("Prompts solved")}
            series={scorers.map(({ name, metrics, link }) => ({
              name,
              points: metrics.pass_at_k.map(({ k, rate }) => pointAt(k, rate, link({ outcome: "passed" }))),
            }))}
          />
        )}
        <LineChart
          title="Pass rate by threshold"
          note="The share of completions that score at least the threshold."
          rowsHref={scorers[0]?.link({})}
          x={{ label: "Threshold" }}
          y={shareAxis("Pass rate")}
          series={scorers.map(({ name, metrics }) => ({
            name,
            points: metrics.pass_rates.map(({ threshold, rate }) => pointAt(threshold, rate)),
          }))}
        />
      </div>
      <SubsetBars
        title="Mean reward by subset"
        x={{ label: "Mean reward" }}
        scorers={scorers}
        figureOf={(subset) => subset.mean_reward}
      />
    </>
  );
}
