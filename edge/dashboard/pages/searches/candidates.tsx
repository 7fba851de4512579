import type { VNode } from "preact";
import type { SearchEvent } from "../../../../shared/schemas/searches.ts";
import { LineChart, type Series } from "../../../../shared/views/charts/line-chart.tsx";

export interface Candidate {
  draw: Extract<SearchEvent, { type: "draw" }>;
  verdict: Extract<SearchEvent, { type: "verdict" }> | undefined;
}

/** One prompt's candidates. Repeats share the verdict of whichever of them was verified. */
export function candidatesOf(events: SearchEvent[]): Candidate[] {
  const draws = events.filter((event) => event.type === "draw");
  const originals = new Map(draws.map(({ index, repeat_of }) => [index, repeat_of ?? index]));
  const verdicts = new Map(
    events.filter((event) => event.type === "verdict").map((event) => [originals.get(event.index), event]),
  );
  return draws.map((draw) => ({ draw, verdict: verdicts.get(originals.get(draw.index)) }));
}

const KINDS: (Omit<Series, "points"> & { passed: boolean | null | undefined })[] = [
  { name: "Not verified", passed: undefined, muted: true },
  { name: "Verifier error", passed: null, tone: "warn" },
  { name: "Failed", passed: false, tone: "bad" },
  { name: "Passed", passed: true, tone: "good" },
];

export function ScoresChart({ candidates, isCut }: { candidates: Candidate[]; isCut: boolean }): VNode | null {
  const series = KINDS.map(({ passed, ...look }) => ({
    ...look,
    scatter: true,
    points: candidates
      .filter(({ draw, verdict }) => draw.score !== null && verdict?.passed === passed)
      .map(({ draw }) => ({ x: draw.index, y: draw.score })),
  })).filter(({ points }) => points.length > 0);
  if (series.length === 0) return null;
  return (
    <LineChart
      title="Candidates"
      note={
        isCut
          ? "As far as the trace is loaded. Later verdicts are not shown."
          : "A good ranker puts those that pass on top."
      }
      x={{ label: "Order of drawing", whole: true }}
      y={{ label: "Ranker's score" }}
      series={series}
    />
  );
}
