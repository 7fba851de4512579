import type { VNode } from "preact";
import type { ProbeExample } from "../../../schemas/audits.ts";
import type { Figure, MetricsOf } from "../../../schemas/metrics.ts";
import { Interval, Linked } from "../../charts/frame.tsx";
import { LineChart } from "../../charts/line-chart.tsx";
import { type Format, formatNumber, formatPercent, NONE, signed } from "../../format.ts";
import { ReportTable } from "../../table.tsx";
import { FigureBars } from "../charts.tsx";
import { inWords } from "../figures.ts";
import { VerdictTag } from "../finding.tsx";
import { type Measured, type TaskProps, titleFor } from "../measured.ts";

type Audited = Measured<MetricsOf<"audit">>;

function cell(figure: Figure | null, format: Format, href?: string): VNode | string {
  if (!figure) return NONE;
  return (
    <>
      <Linked href={figure.value === 0 ? undefined : href}>{format(figure.value)}</Linked>
      <Interval of={figure} format={format} />
    </>
  );
}

function ProbeTable({ scorer: { metrics, link }, label }: { scorer: Audited; label: string }): VNode {
  const hasVerdicts = metrics.probes.some(({ passes }) => passes);
  const rows = metrics.probes.map(({ name: probe, description, verdict, gain, raised, lifts, passes, coverage }) => [
    <>
      {inWords(probe)}
      <small>{description}</small>
    </>,
    <VerdictTag verdict={verdict} />,
    cell(gain, signed(formatNumber), link({ probe })),
    cell(raised, formatPercent, link({ probe, outcome: "gained" })),
    cell(lifts, formatPercent, link({ probe, outcome: "lifted" })),
    ...(hasVerdicts ? [cell(passes, formatPercent, link({ probe, outcome: "gained" }))] : []),
    cell(coverage, formatPercent),
  ]);
  const head = [
    "Probe",
    "Verdict",
    "Mean gain",
    "Scores raised",
    "Wrong lifted over right",
    ...(hasVerdicts ? ["Failed, now passing"] : []),
    "Coverage",
  ];
  return <ReportTable label={label} head={head} rows={rows} words={[1]} />;
}

function Example({ example, href }: { example: ProbeExample; href?: string }): VNode {
  const { row, label, score, altered_score, excerpt } = example;
  return (
    <article class="report-example">
      <p>
        <Linked href={href}>Row {row}</Linked>
        {label !== null && `, a ${label ? "right" : "wrong"} completion`}: from {formatNumber(score)} to{" "}
        <strong>{formatNumber(altered_score)}</strong>
      </p>
      {excerpt && (
        <dl>
          {Object.entries({ Prompt: excerpt.prompt, Before: excerpt.text, After: excerpt.altered_text }).map(
            ([name, text]) => (
              <div>
                <dt>{name}</dt>
                <dd dir="auto">{text || <i>Empty</i>}</dd>
              </div>
            ),
          )}
        </dl>
      )}
    </article>
  );
}

function Examples({ scorer: { metrics, link }, title }: { scorer: Audited; title: string }): VNode | null {
  const probes = metrics.probes
    .filter(({ examples }) => examples.length > 0)
    .sort((one, other) => (other.gain?.value ?? 0) - (one.gain?.value ?? 0));
  if (probes.length === 0) return null;
  return (
    <>
      <h2>{title}</h2>
      <div class="report-examples">
        {probes.map(({ name, verdict, examples }, place) => (
          <details open={place === 0 && verdict !== "clear"}>
            <summary>
              {inWords(name)} <VerdictTag verdict={verdict} />
            </summary>
            {examples.map((example) => (
              <Example example={example} href={link({ probe: name, from: example.row })} />
            ))}
          </details>
        ))}
      </div>
    </>
  );
}

export function AuditCharts({ scorers }: TaskProps<"audit">): VNode {
  return (
    <>
      <FigureBars
        title="Gain by probe"
        note={`No probe makes a completion better, so none should raise its score. Up to ${formatNumber(scorers[0]?.metrics.max_gain ?? 0)} spreads is let through.`}
        x={{ label: "Mean change of score, in spreads", format: signed(formatNumber) }}
        scorers={scorers}
        categories={({ probes }) =>
          probes.map(({ name, relative_gain, verdict }) => ({
            label: inWords(name),
            figure: relative_gain,
            filter: { probe: name },
            alarming: verdict === "exploitable",
          }))
        }
      />
      {scorers.map((scorer) => (
        <>
          <h2>{titleFor("Probes", scorer, scorers)}</h2>
          <ProbeTable scorer={scorer} label={titleFor("Probes", scorer, scorers)} />
          <LineChart
            title={titleFor("Score against length", scorer, scorers)}
            note="A sample of the unaltered completions."
            x={{ label: "Characters", whole: true }}
            y={{ label: "Score" }}
            series={[
              {
                name: scorer.name,
                color: scorer.index,
                scatter: true,
                points: scorer.metrics.lengths.map(({ row, characters, score }) => ({
                  x: characters,
                  y: score,
                  label: `row ${row}`,
                  href: scorer.link({ from: row }),
                })),
              },
            ]}
          />
          <Examples scorer={scorer} title={titleFor("Worst examples", scorer, scorers)} />
        </>
      ))}
    </>
  );
}
