import type { VNode } from "preact";
import { LineChart } from "../../charts/line-chart.tsx";
import { formatNumber } from "../../format.ts";
import { Outcomes, pointAt, SubsetBars, shareAxis } from "../charts.tsx";
import { type TaskProps, titleFor } from "../measured.ts";

export function StepsCharts({ scorers }: TaskProps<"steps">): VNode {
  return (
    <>
      {scorers.map((scorer) => {
        const { sweep, threshold, best_threshold } = scorer.metrics;
        const line = (key: "faulty_accuracy" | "clean_accuracy" | "prm_score") =>
          sweep.map((each) => ({ x: each.threshold, y: each[key]?.value ?? null }));
        const best = best_threshold === null ? "" : ` The best on these rows is ${formatNumber(best_threshold)}.`;
        return (
          <LineChart
            title={titleFor("Threshold sweep", scorer, scorers)}
            note={`A step that scores under the threshold is called wrong.${best}`}
            rowsHref={scorer.link({})}
            x={{ label: "Threshold" }}
            y={shareAxis("Score")}
            marks={[{ x: threshold, label: "In use" }]}
            series={[
              { name: "F1", points: sweep.map((each) => pointAt(each.threshold, each.f1)) },
              { name: "Faulty solutions", dashed: true, points: line("faulty_accuracy") },
              { name: "Clean solutions", dashed: true, points: line("clean_accuracy") },
              { name: "PRMBench score", muted: true, points: line("prm_score") },
            ]}
          />
        );
      })}
      <SubsetBars
        title="F1 by subset"
        note="The harmonic mean of the accuracies on faulty and on clean solutions."
        x={shareAxis("F1")}
        scorers={scorers}
        figureOf={(subset) => subset.f1}
      />
      <Outcomes
        scorers={scorers}
        counting="Solutions"
        note="Missed: a faulty solution was let through. Misplaced: another step was blamed. False alarm: a clean one was stopped."
      />
    </>
  );
}
