import { countsOf, roundedUp, totalOf, type Use } from "../../shared/money/pricing.ts";
import type { ScoreRequest, Usage } from "../../shared/schemas/score.ts";
import type { AccountContext } from "../account/context.ts";
import { OPERATOR } from "../env.ts";
import type { Plan, Scored } from "./plan.ts";
import type { Work } from "./work.ts";

type Metered = Pick<Scored, "scorer" | "results"> & { details: NonNullable<Scored["details"]>; usage: Usage };

/**
 * Holds the request's bound, runs it, and leaves its charge in the transaction. A bound is several times the cost.
 * So when the account has less than the bound, all that it has is held, and the groups run in slices that fit.
 */
export async function runMetered(
  plan: Plan,
  { groups, expect_fingerprint }: ScoreRequest,
  work: Work,
  { caller, grant, transaction, ledger }: AccountContext,
): Promise<Metered> {
  const isCharged = caller.account !== OPERATOR;
  const bounds = groups.map((group) => (isCharged ? plan.mostPicos(group) : 0n));
  const heldMicros = await transaction.hold({
    spender: grant,
    mostMicros: roundedUp(bounds.reduce((sum, bound) => sum + bound, 0n)),
    leastMicros: Math.max(0, ...bounds.map(roundedUp)),
  });

  const [results, details, uses]: [Metered["results"], Metered["details"], Use[]] = [[], [], []];
  let [scorer, spentPicos]: [Scored["scorer"] | undefined, bigint] = [undefined, 0n];
  while (!scorer || results.length < groups.length) {
    const start = results.length;
    let [end, boundPicos] = [start, spentPicos];
    while (end < groups.length && roundedUp(boundPicos + (bounds[end] as bigint)) <= heldMicros) {
      boundPicos += bounds[end++] as bigint;
    }
    if (end === start && groups.length > 0)
      throw ledger.shortfall(roundedUp(spentPicos + (bounds[start] as bigint)), grant);
    const scored: Scored = await plan.run(
      groups.slice(start, end),
      work,
      scorer?.fingerprint ?? expect_fingerprint ?? undefined,
    );
    scorer = scored.scorer;
    const own = scored.results.flatMap((ofGroup, group) =>
      ofGroup.flatMap(({ score }, row) => (score === null ? [] : [scored.uses[group]?.[row] as Use])),
    );
    for (const [index, ofGroup] of scored.results.entries()) {
      results.push(ofGroup);
      details.push(scored.details?.[index]);
    }
    uses.push(...own);
    spentPicos += totalOf(own).picos;
    if (spentPicos > boundPicos) spentPicos = boundPicos;
  }

  const [counts, cost_micros] = [countsOf(totalOf(uses)), roundedUp(spentPicos)];
  if (uses.length > 0) {
    transaction.charge({
      ...{ kind: "charge", amount_micros: 0 - cost_micros, request_id: caller.requestId, reference: null, note: null },
      ...{ key_id: caller.keyId, scorer: scorer.name, completions: uses.length, ...counts },
    });
  }
  return { scorer, results, details, usage: { ...counts, cost_micros } };
}
