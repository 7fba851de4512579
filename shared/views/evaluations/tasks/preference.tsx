import type { VNode } from "preact";
import { Histogram } from "../../charts/histogram.tsx";
import { FigureBars, linkedBins, Outcomes, SubsetBars, shareAxis } from "../charts.tsx";
import { type TaskProps, titleFor } from "../measured.ts";

export function PreferenceCharts({ scorers }: TaskProps<"preference">): VNode {
  const benchmark = scorers[0]?.metrics.benchmark;
  const missing = benchmark?.missing_subsets ?? [];
  const named = `${missing.slice(0, 3).join(", ")}${missing.length > 3 ? ` and ${missing.length - 3} more` : ""}`;
  return (
    <>
      {benchmark && benchmark.sections.length > 0 && (
        <FigureBars
          title={`${benchmark.name} sections`}
          note={
            missing.length > 0
              ? `Over the subsets that are here. An overall score would also need ${named}.`
              : "By the benchmark's own weights."
          }
          x={shareAxis("Score")}
          scorers={scorers}
          categories={(metrics) =>
            (metrics.benchmark?.sections ?? []).map(({ name, score }) => ({ label: name, figure: score, filter: {} }))
          }
        />
      )}
      <SubsetBars
        title="Accuracy by subset"
        note="Ties and unscored rows count as wrong."
        x={shareAxis("Accuracy")}
        scorers={scorers}
        figureOf={(subset) => subset.accuracy}
      />
      <div class="report-columns">
        <Outcomes scorers={scorers} counting="Rows" note="A row is right when chosen scores strictly higher." />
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
