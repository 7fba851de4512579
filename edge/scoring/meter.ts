import { RequestError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import { countsOf, roundedUp, totalOf, type Use } from "../../shared/money/pricing.ts";
import type { Result, ScoreRequest, Usage } from "../../shared/schemas/score.ts";
import type { AccountContext } from "../account/context.ts";
import { OPERATOR } from "../env.ts";
import type { Plan, Scored } from "./plan.ts";
import type { Work } from "./work.ts";

export interface Metered extends Pick<Scored, "scorer" | "results"> {
  details: NonNullable<Scored["details"]>;
  usage: Usage;
  /** The price of what was used, whether or not it is charged. */
  listPicos: bigint;
}

/**
 * Holds the request's bound, runs it, and leaves its charge in the transaction. A bound is several times the cost.
 * So when the account has less than the bound, all that it has is held, and the groups run in slices that fit.
 */
export async function runMetered(
  plan: Plan,
  { groups, expect_fingerprint }: Pick<ScoreRequest, "groups" | "expect_fingerprint">,
  work: Work,
  { caller, grant, transaction, ledger, authorize, job }: AccountContext,
): Promise<Metered> {
  const isCharged = caller.account !== OPERATOR;
  const bounds = groups.map((group) => (isCharged ? plan.mostPicos(group) : 0n));
  const mostMicros = roundedUp(bounds.reduce((sum, bound) => sum + bound, 0n));
  const leastMicros = Math.max(0, ...bounds.map(roundedUp));
  const allowedMicros = job ? await job.reserve(mostMicros) : Infinity;
  const shortfall = (micros: number): RequestError =>
    micros > allowedMicros ? overCap(micros, allowedMicros) : ledger.shortfall(micros, grant);
  if (leastMicros > allowedMicros) throw shortfall(leastMicros);
  const heldMicros = await transaction.hold({
    spender: grant,
    mostMicros: Math.min(mostMicros, allowedMicros),
    leastMicros,
    isBackground: work.isBackground,
  });
  await authorize();
  // Work that is likely to run out of credit, and be thrown away, is not begun.
  const quotedMicros = heldMicros < mostMicros ? roundedUp((await plan.quote(groups, work)).picos) : 0;
  if (quotedMicros > heldMicros) throw shortfall(quotedMicros);

  const [results, details, uses]: [Metered["results"], Metered["details"], Use[]] = [[], [], []];
  let [scorer, spentPicos]: [Scored["scorer"] | undefined, bigint] = [undefined, 0n];
  while (!scorer || results.length < groups.length) {
    const start = results.length;
    let [end, boundPicos] = [start, spentPicos];
    while (end < groups.length && roundedUp(boundPicos + (bounds[end] as bigint)) <= heldMicros) {
      boundPicos += bounds[end++] as bigint;
    }
    if (end === start && groups.length > 0) throw shortfall(roundedUp(spentPicos + (bounds[start] as bigint)));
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
      results.push(isCharged ? ofGroup.map(withoutFreeScores) : ofGroup);
      details.push(scored.details?.[index]);
    }
    uses.push(...own);
    spentPicos += totalOf(own).picos;
    if (spentPicos > boundPicos) spentPicos = boundPicos;
  }

  const total = totalOf(uses);
  const [counts, cost_micros] = [countsOf(total), roundedUp(spentPicos)];
  if (groups.length > 0) {
    transaction.charge({
      ...{ kind: "charge", amount_micros: 0 - cost_micros, request_id: caller.requestId, note: null },
      reference: job?.reference ?? null,
      ...{ key_id: caller.keyId, scorer: scorer.name, completions: uses.length, ...counts },
    });
  }
  return { scorer, results, details, usage: { ...counts, cost_micros }, listPicos: total.picos };
}

/** Before a job is made. Unless all that it runs is free, the account and the key must have some credit left. */
export async function refuseWithoutCredit(
  isPriced: boolean,
  { caller, grant, transaction }: AccountContext,
): Promise<void> {
  if (isPriced && caller.account !== OPERATOR)
    await transaction.hold({ spender: grant, mostMicros: 1, leastMicros: 1 });
}

function overCap(micros: number, leftMicros: number): RequestError {
  const amounts = `a hold of ${formatCount(micros)} micro-units, and max_cost_micros leaves ${formatCount(leftMicros)}`;
  return new RequestError("max_cost_reached", `The next rows need ${amounts}. Resume it with a higher cap.`);
}

/** A result with no score is free, so it does not come with the scores of its components. */
function withoutFreeScores(result: Result): Result {
  if (result.score !== null || !result.components) return result;
  const { errors } = result.details ?? {};
  const components = Object.fromEntries(Object.keys(result.components).map((name) => [name, null]));
  return { ...result, components, details: errors ? { errors } : undefined };
}
