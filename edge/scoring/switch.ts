import { failedResult, ResultError } from "../../shared/errors.ts";
import { fingerprintOf, refuseOtherFingerprint } from "../../shared/fingerprint.ts";
import { totalOf } from "../../shared/money/pricing.ts";
import { valueAt } from "../../shared/path.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import { type Planner, planParts, type Scored } from "./plan.ts";

export const planSwitch: Planner<"switch"> = async ({ type, on, cases }, planning) => {
  const { plans, definitions, ...inherited } = await planParts(cases, "cases", planning);
  function unmatched(value: string | undefined): Result {
    const found = value === undefined ? `no text or number at ${on}` : `${JSON.stringify(value.slice(0, 80))} at ${on}`;
    return failedResult(
      new ResultError(
        "unmatched_case",
        `The group has ${found}. The cases are ${[...plans.keys()].join(", ").slice(0, 300)}.`,
      ),
    );
  }
  function caseOf(group: Group): string | undefined {
    const value = valueAt(group, on);
    return value == null || typeof value === "object" ? undefined : `${value}`;
  }
  return {
    ...inherited,
    definition: { type, on, cases: definitions },
    rewardNames: (isGdpo) => [...plans.values()].flatMap((plan) => plan.rewardNames?.(isGdpo) ?? []),
    mostPicos: (group) => plans.get(caseOf(group) as string)?.mostPicos(group) ?? 0n,
    async quote(groups, work) {
      const quotes = [...Map.groupBy(groups, caseOf)].map(([name, own]) => plans.get(name as string)?.quote(own, work));
      return totalOf(await Promise.all(quotes));
    },
    async run(groups, work, expected) {
      const parts = await work.settingsOfEach(plans);
      const fingerprint = await fingerprintOf([
        type,
        on,
        Object.entries(parts)
          .map(([name, part]) => [name, part.fingerprint])
          .sort(),
      ]);
      refuseOtherFingerprint(fingerprint, expected);

      const values = groups.map(caseOf);
      const results = groups.map(({ completions }, index) =>
        plans.has(values[index] as string) ? [] : completions.map(() => unmatched(values[index])),
      );
      const uses: Scored["uses"] = groups.map(() => []);
      const details: Scored["details"] = [];
      await Promise.all(
        [...plans].map(async ([name, plan]) => {
          const indices = [...values.keys()].filter((index) => values[index] === name);
          if (indices.length === 0) return;
          const scored = await plan.run(
            indices.map((index) => groups[index] as Group),
            work,
            parts[name]?.fingerprint,
          );
          for (const [place, index] of indices.entries()) {
            results[index] = scored.results[place] ?? [];
            uses[index] = scored.uses[place] ?? [];
            details[index] = { ...scored.details?.[place], case: name };
          }
        }),
      );
      return { scorer: { name: type, fingerprint, parts }, results, uses, details };
    },
  };
};
