import type { VNode } from "preact";
import { Histogram } from "../../charts/histogram.tsx";
import { FigureBars, linkedBins, OutcomeBars, shareAxis, subsetCategory } from "../charts.tsx";
import { type TaskProps, titleFor } from "../measured.ts";

export function PreferenceCharts({ scorers }: TaskProps<"preference">): VNode {
  const { benchmark, subsets = [] } = scorers[0]?.metrics ?? {};
  const missing = benchmark?.missing_subsets.join(", ");
  return (
    <>
      {benchmark && benchmark.sections.length > 0 && (
        <FigureBars
          title={`${benchmark.name} sections`}
          note={
            missing
              ? `There is no overall score, since these subsets are missing: ${missing}.`
              : "By the benchmark's own weights."
          }
          x={shareAxis("Score")}
          scorers={scorers}
          categories={(metrics) =>
            (metrics.benchmark?.sections ?? []).map(({ name, score }) => ({ label: name, figure: score }))
          }
        />
      )}
      {subsets.length > 1 && (
        <FigureBars
          title="Accuracy by subset"
          note="Ties and unscored rows count as wrong."
          x={shareAxis("Accuracy")}
          scorers={scorers}
          categories={(metrics) => metrics.subsets.map((subset) => subsetCategory(subset, subset.accuracy))}
        />
      )}
      <div class="report-columns">
        <OutcomeBars scorers={scorers} counting="Rows" note="A row is right when chosen scores strictly higher." />
        {scorers.map((scorer) => (
          <Histogram
            title={titleFor("Margins", scorer, scorers)}
            note="Below zero, the scorer prefers the rejected completion."
            of="Chosen less rejected"
            counting="Rows"
            color={scorer.index}
            bins={linkedBins(scorer.metrics.margins, scorer)}
          />
        ))}
      </div>
    </>
  );
}
