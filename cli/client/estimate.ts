import { countsOf, noUse } from "../../shared/money/pricing.ts";
import { COUNTED } from "../../shared/schemas/counts.ts";
import type { Estimate } from "../../shared/schemas/prices.ts";
import type { ScoreRequest } from "../../shared/schemas/score.ts";
import { partsOf, renumbered } from "./parts.ts";
import type { Transport } from "./transport.ts";

/** Quotes the very requests that scoring would send, since each of them is rounded up. */
export async function estimateInParts(
  transport: Transport,
  request: ScoreRequest,
  signal: AbortSignal | undefined,
): Promise<Estimate> {
  const total = { cost_micros: 0, max_cost_micros: 0, usage: countsOf(noUse()) };
  for (const part of partsOf(request)) {
    const body = JSON.stringify({ ...request, groups: part.map((index) => request.groups[index]) });
    const quote = await transport.send<Estimate>("/v1/estimate", body, signal).catch((error) => {
      throw renumbered(error, part);
    });
    total.cost_micros += quote.cost_micros;
    total.max_cost_micros += quote.max_cost_micros;
    for (const count of COUNTED) total.usage[count] += quote.usage[count];
  }
  return total;
}
