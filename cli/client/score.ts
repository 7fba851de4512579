import { spansGroups, withAdvantages } from "../../shared/advantages.ts";
import { countsOf, noUse } from "../../shared/money/pricing.ts";
import type { GroupResults, ScoreRequest, ScoreResponse, Usage } from "../../shared/schemas/score.ts";
import { splitIntoParts } from "./parts.ts";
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
  if (!Array.isArray(request.groups)) {
    throw new RewardlineError({ code: "invalid_request", message: "groups: expected a list.", param: "groups" });
  }
  const stop = new AbortController();
  const stopped = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
  const groups: GroupResults[] = [];
  const usage = { ...countsOf(noUse()), cost_micros: 0 };

  async function send(part: number[], fingerprint: string | null | undefined): Promise<ScoreResponse> {
    const body = { ...request, groups: part.map((index) => request.groups[index]), expect_fingerprint: fingerprint };
    const answer = await transport.send<ScoreResponse>("/v1/score", JSON.stringify(body), stopped).catch((error) => {
      throw renumbered(error, part);
    });
    for (const [place, index] of part.entries()) groups[index] = answer.groups[place] as GroupResults;
    for (const count of Object.keys(usage) as (keyof Usage)[]) usage[count] += answer.usage[count];
    return answer;
  }

  const [firstPart = [], ...laterParts] = splitIntoParts(request.groups, [...request.groups.keys()]);
  // The first answer gives the fingerprint, which stops a model that is pulled meanwhile from scoring the rest.
  const first = await send(firstPart, request.expect_fingerprint);
  async function sendAll(parts: number[][]): Promise<void> {
    const waiting = parts.filter((part) => part.length > 0).values();
    const sender = async (): Promise<void> => {
      for (const part of waiting) await send(part, first.scorer.fingerprint);
    };
    await Promise.all(Array.from({ length: PARTS_IN_FLIGHT }, sender));
  }
  try {
    await sendAll(laterParts);
    const unlucky = [...groups.keys()].filter((index) => groups[index]?.results.some(isWorthRetrying));
    await sendAll(splitIntoParts(request.groups, unlucky));
  } finally {
    stop.abort();
  }
  return {
    ...first,
    usage,
    groups: spansGroups(request.advantage) ? withAdvantages(groups, request.advantage) : groups,
  };
}

function isWorthRetrying({ error }: GroupResults["results"][number]): boolean {
  return error?.fault === "platform" || error?.fault === "endpoint";
}

/** An error counts groups within its part, and the caller counts them within the whole. */
function renumbered(error: unknown, part: number[]): unknown {
  if (!(error instanceof RewardlineError) || !error.param) return error;
  const renumber = (text: string): string =>
    text.replace(/^groups\[(\d+)\]/, (_, place: string) => `groups[${part[Number(place)]}]`);
  const { code, message, param, requestId, status } = error;
  return new RewardlineError(
    { code, message: renumber(message), param: renumber(param), request_id: requestId },
    status,
  );
}
