import type { Use } from "../../shared/money/pricing.ts";
import type { Counts } from "../../shared/schemas/counts.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { GroupResults, Result } from "../../shared/schemas/score.ts";
import type { Scorer, ScorerInfo, ScorerObject } from "../../shared/schemas/scorer.ts";
import type { AccountContext } from "../account/context.ts";
import type { Tariff } from "../prices/price-records.ts";
import type { Work } from "./work.ts";

export interface Scored {
  scorer: ScorerInfo;
  results: Result[][];
  /** What each result took, and would cost if it has a score. */
  uses: Use[][];
  /** What is said of each group as a whole. */
  details?: GroupResults["details"][];
}

/** A scorer whose names have been looked up and whose formulas have been checked. Nothing has run yet. */
export interface Plan {
  /** With presets written out and saved scorers at their versions, so that it means the same at any later time. */
  definition: Scorer;
  /** Whether a completion's score depends on the others of its group. */
  needsWholeGroups: boolean;
  /** Refuses a request's `params` that it could not be run with. */
  checkParams?(params: Record<string, unknown>): void;
  /** What an advantage's `weights` can name. */
  rewardNames?(isGdpo: boolean): string[];
  /** The most that a group can cost. */
  mostPicos(group: Group): bigint;
  /** What the groups would cost if all of them were scored, without the time of programs. */
  quote(groups: Group[], work: Work): Promise<Use>;
  /** Fails with `fingerprint_mismatch` before it scores anything, if one is expected and differs. */
  run(groups: Group[], work: Work, expectFingerprint: string | undefined): Promise<Scored>;
  /** Equal for two plans that have the same settings, which lets those be remembered. */
  key?: string;
}

export interface Planning {
  context: AccountContext;
  tariff: Tariff;
  /** The scorer's place in the request, for messages. */
  param: string;
  planPart(scorer: Scorer, place: string): Promise<Plan>;
}

export type Planner<Type extends ScorerObject["type"]> = (
  scorer: Extract<ScorerObject, { type: Type }>,
  planning: Planning,
) => Plan | Promise<Plan>;

export const hasPrice = (plan: Plan): boolean => plan.mostPicos({ prompt: "", completions: [""] }) > 0n;

export function usesOf(counts: Partial<Counts>[][], price: (counts: Partial<Counts>) => Use): Use[][] {
  return counts.map((ofGroup) => ofGroup.map(price));
}

interface Parts extends Required<Pick<Plan, "needsWholeGroups" | "checkParams">> {
  plans: Map<string, Plan>;
  definitions: Record<string, Scorer>;
}

/** Plans a recipe's components or a switch's cases, which stand in its `field`. */
export async function planParts(parts: Record<string, Scorer>, field: string, { planPart }: Planning): Promise<Parts> {
  const plans = new Map<string, Plan>();
  for (const [name, part] of Object.entries(parts)) plans.set(name, await planPart(part, `${field}.${name}`));
  return {
    plans,
    definitions: Object.fromEntries([...plans].map(([name, { definition }]) => [name, definition])),
    needsWholeGroups: [...plans.values()].some(({ needsWholeGroups }) => needsWholeGroups),
    checkParams(params) {
      for (const plan of plans.values()) plan.checkParams?.(params);
    },
  };
}
