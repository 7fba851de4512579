import { formatNumber, formatRoundPercent } from "../../shared/views/format.ts";
import type { Contender } from "./compare.ts";

const ROWS = 17;
const ROWS_OF_TICK = 4;
const MARGIN = 6;
const MARKS = "bLafx";

/** Success against mean cost on a logarithmic axis. Where lines meet, the earlier policy shows. */
export function textPlot(policies: Contender[], width: number): string {
  const columns = Math.max(20, width - MARGIN - 1);
  const points = policies.flatMap((policy) => policy.points);
  const logCosts = points.map(({ cost }) => Math.log(cost));
  const [left, right] = [Math.min(...logCosts), Math.max(...logCosts)];
  const floor = Math.min(0.8, Math.floor(5 * Math.min(...points.map(({ success }) => success))) / 5);
  const grid = Array.from({ length: ROWS }, () => Array<string>(columns).fill(" "));

  for (const [index, policy] of [...policies.entries()].reverse()) {
    const line = policy.points.map(({ cost, success }) => ({
      x: Math.round(((Math.log(cost) - left) / (right - left || 1)) * (columns - 1)),
      y: ((1 - success) / (1 - floor)) * (ROWS - 1),
    }));
    for (const [place, to] of line.entries()) {
      const from = line[place - 1] ?? to;
      for (let x = to.x; x >= from.x; x--) {
        const y = to.y + ((from.y - to.y) * (to.x - x)) / (to.x - from.x || 1);
        (grid[Math.round(y)] as string[])[x] = MARKS.charAt(index);
      }
    }
  }

  const rows = grid.map((cells, row) => {
    const tick = row % ROWS_OF_TICK === 0 ? formatRoundPercent(1 - ((1 - floor) * row) / (ROWS - 1)) : "";
    return `${tick.padStart(MARGIN - 2)} |${cells.join("")}`.trimEnd();
  });
  const [first = "", middle = "", last = ""] = [left, (left + right) / 2, right].map((x) => formatNumber(Math.exp(x)));
  const ticks = (first.padEnd((columns - middle.length) / 2) + middle).padEnd(columns - last.length) + last;
  const indent = " ".repeat(MARGIN);
  return [
    "Success against mean cost",
    ...rows,
    `${indent.slice(1)}+${"-".repeat(columns)}`,
    indent + ticks,
    indent + policies.map(({ name }, index) => `${MARKS.charAt(index)} ${name}`).join("   "),
    "",
  ].join("\n");
}
