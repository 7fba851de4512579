// A search as text: its trace, its outcome and its lists.
import { completionContent } from "../../shared/conversation/turns.ts";
import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { ListedSearch } from "../../shared/schemas/searches.ts";
import { formatNumber, NONE } from "../../shared/views/format.ts";
import type { BestCandidate, Completion, PromptResult, Search, SearchEvent } from "../client/index.ts";
import type { Columns } from "../terminal/records.ts";
import { clipped, formatTable, printable } from "../terminal/table.ts";
import { counted, formatTime, lastText } from "../terminal/wording.ts";

const PROMPT_WIDTH = 32;
const COST = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 });

export const SEARCH_COLUMNS: Columns<ListedSearch> = {
  search: ({ id }) => id,
  status: ({ status }) => status,
  found: ({ prompts }) => (prompts ? `${formatCount(prompts.found)}/${formatCount(prompts.count)}` : NONE),
  drawn: ({ drawn }) => formatCount(drawn),
  verified: ({ verified }) => formatCount(verified),
  cost: (search) => formatCost(search.cost, search),
  created: ({ created_at }) => formatTime(created_at),
  title: ({ title }) => shortened(title, PROMPT_WIDTH),
};

/** Estimated costs are in micro-units, and money is shown in whole units. */
function formatCost(cost: number, { costs_estimated }: ListedSearch): string {
  return COST.format(costs_estimated ? cost / 1e6 : cost);
}

const formatScore = (score: number | null): string => (score === null ? NONE : formatNumber(score));
const shortened = (text: string, width: number): string => clipped(printable(text.slice(0, 4 * width)), width);
const completionText = (completion: Completion): string => lastText(completionContent(completion));

export function openingLine(search: Search): string {
  const { id, policy, costs, costs_estimated } = search;
  const prices = `a draw costs ${formatCost(costs.draw, search)} and a verification ${formatCost(costs.verify, search)}`;
  return `${id}, by the policy ${policy.type}: ${prices}${costs_estimated ? ", as estimated" : ""}.`;
}

export function traceHeading(search: Search): string {
  return traceRow(search, ["time", "cost", "prompt", "event", "#", "score"], "");
}

export function traceLine(event: SearchEvent, search: Search, width: number): string {
  const { seconds, cost, prompt, index, score, error } = event;
  const verdict = event.type === "verdict" && (event.passed === null ? "error" : event.passed ? "PASS" : "fail");
  const cells = [`${seconds.toFixed(2)}s`, formatCost(cost, search), `${prompt}`, verdict || "draw", `${index}`];
  const text =
    event.type === "verdict"
      ? (error?.message ?? event.reason ?? "")
      : `${event.repeat_of === undefined ? "" : `(as #${event.repeat_of}) `}${error ? `(${error.code}) ` : ""}` +
        completionText(event.completion);
  return shortened(traceRow(search, [...cells, formatScore(score)], text), width);
}

/** The widths are fixed, since a line is printed before the later ones are known. */
function traceRow({ prompts, costs_estimated }: Search, cells: string[], text: string): string {
  const widths = [8, costs_estimated ? 11 : 8, prompts ? 6 : 0, 5, 4, 7];
  const shown = cells.flatMap((cell, column) => (widths[column] ? cell.padStart(widths[column]) : []));
  return [...shown, text].join("  ").trimEnd();
}

function verdictWord({ passed, votes }: BestCandidate): string {
  if (votes !== undefined) return counted(votes, "vote");
  return passed === null ? "unverified" : passed ? "passed" : "failed";
}

/** For one prompt: the best candidate in full, under a line that says whether it can be trusted. */
export function formatBest({ best }: Search): string {
  if (!best) return "No candidate was drawn.\n";
  const score = best.score === null ? "" : `, score ${formatNumber(best.score)}`;
  const text = completionText(best.completion).split(/\r?\n/);
  const indented = text.map((line) => `  ${printable(line.replaceAll("\t", "    "))}`.trimEnd());
  return `Best: #${best.index} (${verdictWord(best)}${score})\n${indented.join("\n")}\n`;
}

export async function formatResults(
  search: Search,
  results: AsyncIterable<PromptResult>,
  width: number,
): Promise<string> {
  const rows = [["prompt", "status", "drawn", "verified", "cost", "best", "completion"]];
  for await (const { index, id, prompt, status, error, best, drawn, verified, cost } of results) {
    rows.push([
      shortened(`${index}: ${id ?? lastText(prompt)}`, PROMPT_WIDTH),
      ...[status, formatCount(drawn), formatCount(verified), formatCost(cost, search)],
      best ? `#${best.index} ${verdictWord(best)}` : NONE,
      shortened(error?.message ?? (best ? completionText(best.completion) : ""), width),
    ]);
  }
  return formatTable(rows, { width });
}

export function outcomeLine(search: Search): string {
  const { status, budget_reached, prompts, drawn, verified, verifier_errors, cost, cost_micros } = search;
  const errors = verifier_errors > 0 ? ` (${counted(verifier_errors, "error")})` : "";
  return [
    `${status}${budget_reached ? ` (${budget_reached})` : ""}:`,
    ...(prompts ? [`${formatCount(prompts.found)} of ${counted(prompts.count, "prompt")} have an answer, after`] : []),
    `${counted(drawn, "draw")} and ${counted(verified, "verification")}${errors}, at a cost of ${formatCost(cost, search)}.`,
    ...(cost_micros > 0 ? [`The platform charged ${formatUnits(cost_micros)}.`] : []),
  ].join(" ");
}
