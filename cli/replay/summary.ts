import { formatNumber, formatPercent, formatRoundPercent } from "../../shared/views/format.ts";
import { counted } from "../terminal/wording.ts";
import type { Comparison, Contender, Point } from "./compare.ts";

export function settingLine({ prompts, solvable, candidates, shuffles, costs }: Comparison): string {
  return (
    `${counted(prompts, "prompt")}, ${formatNumber(solvable)} with a pass; ${counted(candidates, "candidate")}; ` +
    `${counted(shuffles, "shuffle")}. A draw costs ${costs.draw} and a verification ${costs.verify}.`
  );
}

export const MEANING = "Costs are means over all prompts. Success is the share solved of those with a pass.";

export function labelOf({ max_cost, draws, verifications }: Point): string {
  if (draws !== undefined) return `draw ${draws}, verify ${verifications}`;
  return max_cost === undefined ? "no budget" : `max_cost ${max_cost}`;
}

function byCost({ policies }: Comparison): Contender[] {
  return policies.toSorted((a, b) => a.at_target.cost - b.at_target.cost);
}

/** A header, then the policies from the cheapest. */
export function tableOf(comparison: Comparison): string[][] {
  const head = ["Policy", `Cost at ${formatRoundPercent(comparison.target)}`, "Success", "Drawn", "Verified"];
  const rows = byCost(comparison).map(({ name, at_target, at_end }) => [
    name,
    formatNumber(at_target.cost),
    formatPercent(at_target.success),
    formatNumber(at_target.drawn),
    formatNumber(at_target.verified),
    labelOf(at_target),
    formatNumber(at_end.cost),
  ]);
  return [[...head, "With", "Cost to solve all"], ...rows];
}

export function conclusionOf(comparison: Comparison): string {
  const [{ name, at_target }] = byCost(comparison) as [Contender];
  return (
    `The cheapest at ${formatRoundPercent(comparison.target)} success is ${name} (${labelOf(at_target)}). ` +
    "Each budget and pair is the best in hindsight for this file."
  );
}
