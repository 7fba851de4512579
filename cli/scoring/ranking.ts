import { completionContent } from "../../shared/conversation/turns.ts";
import { clipped, formatTable, printable } from "../terminal/table.ts";
import { lastText } from "../terminal/wording.ts";
import type { ScoredRow } from "./score-rows.ts";
import { type StepDisplay, stepLines } from "./step-lines.ts";

interface Entry {
  score: number | null;
  cells: string[];
  stepRows: string[][];
}

/** A table for a person: under each prompt its completions, best first, each with any steps. */
export async function formatRanking(
  scored: AsyncIterable<ScoredRow>,
  width: number,
  display?: StepDisplay,
): Promise<string> {
  const blocks: { key: string | undefined; heading: string; entries: Entry[] }[] = [];
  let hasAdvantage = false;
  for await (const { row, results } of scored) {
    const group = "group" in row ? row.group : undefined;
    const key = "group" in row && row.isSingle ? JSON.stringify(row.group.prompt) : undefined;
    if (key === undefined || key !== blocks.at(-1)?.key) {
      const heading = `${row.id ?? row.place}: ${group ? lastText(group.prompt) : "not read"}`;
      blocks.push({ key, heading: clipped(printable(heading.slice(0, 4 * width)), width), entries: [] });
    }
    for (const [index, { score, advantage, error, steps }] of results.entries()) {
      hasAdvantage ||= advantage !== undefined;
      const completion = group?.completions[index] ?? "";
      const text = error?.message ?? lastText(completionContent(completion)).slice(0, 4 * width);
      const figures = advantage === undefined ? [score] : [score, advantage];
      const stepRows = (group && steps && display ? stepLines(group.prompt, completion, steps, display) : []).map(
        (step) => ["", step.score.toFixed(4), ...figures.slice(1).map(() => ""), step.text.slice(0, 4 * width)],
      );
      blocks
        .at(-1)
        ?.entries.push({ score, stepRows, cells: [...figures.map((figure) => figure?.toFixed(4) ?? "null"), text] });
    }
  }
  const header = ["  rank", "   score", ...(hasAdvantage ? ["advantage"] : []), "completion"];
  const tables = blocks.map(({ heading, entries }) => {
    const ranked = entries.toSorted((a, b) => (b.score ?? -Number.MAX_VALUE) - (a.score ?? -Number.MAX_VALUE));
    let rank = 0;
    const lines = ranked.flatMap(({ score, cells, stepRows }, place) => {
      if (score !== ranked[place - 1]?.score) rank = place + 1;
      return [[score === null ? "-" : `${rank}`, ...cells], ...stepRows];
    });
    return `${heading}\n${formatTable([header, ...lines], { width, rightAligned: header.length - 1 })}`;
  });
  return tables.join("\n");
}
