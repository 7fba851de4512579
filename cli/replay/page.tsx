import { LineChart } from "../../shared/views/charts/line-chart.tsx";
import { formatPercent, formatRoundPercent } from "../../shared/views/format.ts";
import { ReportTable } from "../../shared/views/table.tsx";
import { reportPage } from "../reports/page.tsx";
import type { Comparison } from "./compare.ts";
import { conclusionOf, labelOf, MEANING, settingLine, tableOf } from "./summary.ts";

export function replayPage(file: string, comparison: Comparison): string {
  const [head = [], ...rows] = tableOf(comparison);
  const series = comparison.policies.map(({ name, policy, points }) => ({
    name,
    dashed: policy.type === "fixed",
    points: points.map((point) => ({ x: point.cost, y: point.success, label: labelOf(point) })),
  }));
  return reportPage(
    { title: `Search policies on ${file}`, subtitle: settingLine(comparison) },
    <>
      <LineChart
        title="Success against cost"
        note={MEANING}
        x={{ label: "Mean cost", log: true }}
        y={{ label: "Success", include: [1], format: formatPercent, formatTick: formatRoundPercent }}
        series={series}
      />
      <ReportTable label="The policies, from the cheapest" head={head} rows={rows} words={[head.indexOf("With")]} />
      {[conclusionOf(comparison), ...comparison.warnings].map((line) => (
        <p>{line}</p>
      ))}
    </>,
  );
}
