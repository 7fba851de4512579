// Times the sums of each task over seeded cases, without the scoring or the reading of rows.
import { probesOf } from "../shared/audit/probes.ts";
import { formatCount } from "../shared/limits.ts";
import type { Case, Item } from "../shared/metrics/cases.ts";
import { evaluate } from "../shared/metrics/evaluate.ts";
import { type TaskName, taskNameSchema } from "../shared/schemas/metrics.ts";
import { markdown } from "./table.ts";

const ROWS = Number(process.argv[2] ?? 100_000);
const COMPLETIONS = { preference: 2, best_of_n: 8, steps: 1, labels: 1, outputs: 8, audit: 2, rollouts: 1 };

function caseOf(task: TaskName, row: number): Case {
  const own = Array.from({ length: COMPLETIONS[task] }, (_, index): Item => {
    const noise = (salt: number): number => Math.abs(Math.sin(row * 8 + index + salt / 16) * 1e4) % 1;
    const label = task === "preference" ? index === 0 : noise(0) < 0.5;
    const score = (noise(1) + Number(label) / 2) / 1.5;
    const item = { row, index, score, label, passed: score > 0.5, length: Math.round(900 * noise(2)), step: row >> 6 };
    if (task !== "steps") return { ...item, answer: label ? "0" : noise(3).toFixed(1) };
    return { ...item, steps: [4, 5, 6, 7, 8, 9, 10, 11].map(noise), wrongSteps: label ? [] : [row % 8] };
  });
  const probes = task === "audit" ? probesOf({}) : [];
  const altered = probes.flatMap((probe) => own.map((item, original) => ({ ...item, probe, original })));
  return { row, id: null, subset: `${row % 10}`, items: [...own, ...altered] };
}

const table = [["Task", `Completions in ${formatCount(ROWS)} rows`, "Seconds"]];
for (const type of taskNameSchema.options) {
  const cases = Array.from({ length: ROWS }, (_, row) => caseOf(type, row));
  const startedAt = performance.now();
  evaluate({ type }, [cases]);
  const seconds = (performance.now() - startedAt) / 1000;
  table.push([`\`${type}\``, formatCount(ROWS * (cases[0]?.items.length ?? 0)), seconds.toFixed(1)]);
}
console.log(markdown(table));
