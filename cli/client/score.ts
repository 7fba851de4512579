import { withAdvantages } from "../../shared/advantages.ts";
import { countsOf, noUse } from "../../shared/money/pricing.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Advantage, GroupResults, ScoreRequest, ScoreResponse, Usage } from "../../shared/schemas/score.ts";
import { partsOf, renumbered, splitIntoParts } from "./parts.ts";
import { merged, narrowed, rowsToResend } from "./resends.ts";
import { RewardlineError } from "./rewardline-error.ts";
import type { Transport } from "./transport.ts";

/** While one part is scored, the next is read and tokenized. */
const PARTS_IN_FLIGHT = 2;

/** Scores any number of groups as if they were one request. */
export async function scoreInParts(
  transport: Transport,
  request: ScoreRequest,
  signal: AbortSignal | undefined,
): Promise<ScoreResponse> {
  const [firstPart = [], ...laterParts] = partsOf(request);
  const stop = new AbortController();
  const stopped = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
  const scored: (GroupResults | null)[] = request.groups.map(() => null);
  const usage = { ...countsOf(noUse()), cost_micros: 0 };
  let fingerprint = request.expect_fingerprint;
  let resentRows: number[][] = [];

  async function send(groups: Group[], part: number[]): Promise<ScoreResponse> {
    const body = { ...request, groups: part.map((index) => groups[index]), expect_fingerprint: fingerprint };
    const answer = await transport.send<ScoreResponse>("/v1/score", JSON.stringify(body), stopped).catch((error) => {
      throw renumbered(error, part);
    });
    for (const [place, index] of part.entries()) {
      const [earlier, group] = [scored[index], answer.groups[place] as GroupResults];
      scored[index] = earlier ? merged(earlier, group, resentRows[index] ?? []) : group;
    }
    for (const count of Object.keys(usage) as (keyof Usage)[]) usage[count] += answer.usage[count];
    return answer;
  }

  async function sendAll(groups: Group[], parts: number[][]): Promise<void> {
    const waiting = parts.filter((part) => part.length > 0).values();
    let refusal: unknown;
    async function sender(): Promise<void> {
      for (const part of waiting) {
        await send(groups, part).catch((error: unknown) => {
          if (!isOutOfCredit(error)) throw error;
          // The part in flight may be what took the last credit, so its answer is waited for.
          refusal ??= error;
        });
        if (refusal) return;
      }
    }
    await Promise.all(Array.from({ length: PARTS_IN_FLIGHT }, sender));
    if (refusal) throw refusal;
  }

  const first = await send(request.groups, firstPart);
  // This stops a model that is pulled meanwhile from scoring the rest.
  fingerprint = first.scorer.fingerprint;
  try {
    await sendAll(request.groups, laterParts);
    resentRows = scored.map((group) => rowsToResend(group as GroupResults, first.scorer));
    const unlucky = [...scored.keys()].filter((index) => resentRows[index]?.length);
    const resent = request.groups.map((group, index) => narrowed(group, resentRows[index] ?? []));
    await sendAll(resent, splitIntoParts(resent, unlucky)).catch((error: unknown) => {
      // Every group has its paid answer, in which a null stands with its reason.
      if (!isOutOfCredit(error)) throw error;
    });
  } catch (error) {
    if (error instanceof RewardlineError) {
      error.partial = { groups: withAdvantagesRetaken(scored, request.advantage), usage: { ...usage } };
    }
    throw error;
  } finally {
    stop.abort();
  }
  return { ...first, usage, groups: withAdvantages(scored as GroupResults[], request.advantage) };
}

function isOutOfCredit(error: unknown): boolean {
  return error instanceof RewardlineError && error.status === 402;
}

function withAdvantagesRetaken(
  groups: (GroupResults | null)[],
  advantage: Advantage | null | undefined,
): (GroupResults | null)[] {
  const answered = groups.filter((group) => group !== null);
  const retaken = withAdvantages(answered, advantage).values();
  return groups.map((group) => group && (retaken.next().value as GroupResults));
}
