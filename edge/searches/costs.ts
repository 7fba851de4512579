import { priced } from "../../shared/money/pricing.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Costs } from "../../shared/schemas/search-policies.ts";
import type { AccountContext } from "../account/context.ts";
import type { Asked } from "./asked.ts";
import type { Pinned, Scorers } from "./scorers.ts";
import { groupFor } from "./stages.ts";
import type { Standing, StoredPrompt } from "./stored.ts";

const SAMPLE = 8;
/** Until something has been measured, a candidate is taken to be this, and a program to run this long. */
const ASSUMED = { completion: "word ".repeat(256), sandbox_ms: 200 };
/** What is free still takes time, and a policy needs a ratio. */
const LEAST_MICROS = 0.001;

/**
 * In micro-units: what recent searches of the same workload used, at list prices, or else a quote for some of this
 * one's candidates. What the caller does itself is priced as a call to an endpoint.
 */
export async function estimateCosts(
  { source, isVerifiedByCaller }: Asked,
  { ranker, verifier, answers }: Scorers,
  sample: StoredPrompt,
  workload: string,
  context: AccountContext,
): Promise<Costs> {
  const [standings, { prices }] = await Promise.all([
    context.searches.recentStandings(workload),
    context.prices.current(),
  ]);
  const total = (field: keyof Standing): number => standings.reduce((sum, standing) => sum + standing[field], 0);
  const micros = (counts: Parameters<typeof priced>[0]): number => Number(priced(counts, prices).picos) / 1e6;
  const completions = source === "given" ? sample.completions.slice(0, SAMPLE) : [ASSUMED.completion];

  async function quote(pinned: Pinned | null, group: Group): Promise<number> {
    if (!pinned) return 0;
    const { picos } = await pinned.plan.quote([group], pinned.work);
    const programs = pinned.plan.types.has("code") ? micros({ sandbox_ms: ASSUMED.sandbox_ms }) : 0;
    return Number(picos) / 1e6 / group.completions.length + programs;
  }
  const [toRank, toVerify] = [groupFor("ranker", sample, completions), groupFor("verifier", sample, completions)];
  const call = micros({ endpoint_calls: 1 });
  const draw =
    total("drawn") >= SAMPLE
      ? total("draw_micros") / total("drawn")
      : (await quote(ranker, toRank)) + (await quote(answers, toVerify)) + (source === "generator" ? call : 0);
  const verdicts = total("verified") - total("verifier_errors");
  const verify = verdicts > 0 ? total("verify_micros") / verdicts : await quote(verifier, toVerify);
  const rounded = (amount: number): number => Math.max(LEAST_MICROS, Number(amount.toPrecision(3)));
  return {
    draw: rounded(draw + (source === "caller" ? call : 0)),
    verify: rounded(isVerifiedByCaller ? call : verify),
  };
}
