import type { VNode } from "preact";
import { formatCount } from "../../limits.ts";
import { formatUnits } from "../../money/pricing.ts";
import type { Evaluation } from "../../schemas/evaluations.ts";
import type { Figure } from "../../schemas/metrics.ts";
import { formatInterval, Interval, Linked } from "../charts/frame.tsx";
import { formatNumber, formatSeconds, NONE, signed } from "../format.ts";
import { ReportTable } from "../table.tsx";
import { figuresOf, type NamedFigure } from "./figures.ts";
import { type Measured, outcomeCount } from "./measured.ts";

/** A figure that no scorer has is left out, unless it is the main one. */
function shownFigures(scorers: Measured[]): NamedFigure[][] {
  const all = scorers.map(({ metrics }) => figuresOf(metrics));
  return all.map((figures) => figures.filter((_, place) => place === 0 || all.some((each) => each[place]?.figure)));
}

/** To the rows that explain a figure, or where there are none, to all. */
function rowsBehind({ metrics, link }: Measured, outcome: NamedFigure["outcome"]): string | undefined {
  return link(outcome && outcomeCount(metrics, outcome) !== 0 ? { outcome } : {});
}

export function FigureCards({ scorer }: { scorer: Measured }): VNode {
  return (
    <dl class="report-figures">
      {shownFigures([scorer])
        .flat()
        .map(({ label, meaning, figure, format, outcome }) => (
          <div>
            <dt>{label}</dt>
            <dd>
              <strong>
                <Linked href={rowsBehind(scorer, outcome)}>{figure ? format(figure.value) : NONE}</Linked>
              </strong>
              <span>{figure ? formatInterval(figure.low, figure.high, format) : "Not defined on these rows"}</span>
              <small>{meaning}</small>
            </dd>
          </div>
        ))}
    </dl>
  );
}

function Change({ change, of: { format, better } }: { change: Figure; of: NamedFigure }): VNode | null {
  if (change.low === 0 && change.high === 0) return null;
  const direction = change.low > 0 ? "higher" : change.high < 0 ? "lower" : undefined;
  const [tone, word] =
    !direction || !better ? ["plain", direction] : direction === better ? ["good", "better"] : ["bad", "worse"];
  return (
    <div class="report-change">
      <span class={`report-tag report-${tone}`}>{`${signed(format)(change.value)}${word ? `, ${word}` : ""}`}</span>
      <Interval of={change} format={signed(format)} />
    </div>
  );
}

export function ComparisonTable({ scorers }: { scorers: Measured[] }): VNode {
  const figures = shownFigures(scorers);
  const rows = (figures[0] ?? []).map((named, place) => [
    <>
      {named.label}
      <small>{named.meaning}</small>
    </>,
    ...scorers.map((scorer, index) => {
      const [figure, change] = [figures[index]?.[place]?.figure, scorer.difference?.[named.key]];
      if (!figure) return NONE;
      return (
        <>
          <strong>
            <Linked href={rowsBehind(scorer, named.outcome)}>{named.format(figure.value)}</Linked>
          </strong>
          <Interval of={figure} format={named.format} />
          {change && <Change change={change} of={named} />}
        </>
      );
    }),
  ]);
  const heads = scorers.map(({ name }) => <bdi>{name}</bdi>);
  return (
    <div>
      <ReportTable label="Comparison" head={["Figure", ...heads]} rows={rows} />
      <p class="report-note">
        Each tag is the difference from the first scorer, with its paired interval. It says better or worse only where
        that interval leaves out zero.
      </p>
    </div>
  );
}

export function CostAndSpeed({ scorers, checker }: { scorers: Measured[]; checker: Evaluation["checker"] }): VNode {
  const all = [
    ...scorers,
    ...(checker ? [{ name: `${checker.scorer.name} (checker)`, scoring: checker.scoring }] : []),
  ];
  const rows = all.flatMap(({ name, scoring }) =>
    scoring
      ? [
          [
            <bdi>{name}</bdi>,
            formatCount(scoring.scored),
            formatCount(scoring.failed),
            formatUnits(scoring.cost_micros),
            formatSeconds(scoring.seconds),
            scoring.completions_per_second === null ? NONE : formatNumber(scoring.completions_per_second),
          ],
        ]
      : [],
  );
  return (
    <ReportTable
      label="Cost and speed"
      head={["Scorer", "Scored", "Unscored", "Cost", "Time", "Completions/s"]}
      rows={rows}
    />
  );
}
