import { messageOf, RequestError } from "../../shared/errors.ts";
import { scanJson } from "../../shared/json.ts";
import { formatBytes, formatCount, LIMITS } from "../../shared/limits.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { ScoreRequest } from "../../shared/schemas/score.ts";
import { RewardlineError } from "./rewardline-error.ts";

/** Kept free in each request for the scorer and the other fields. */
const ENVELOPE = { bytes: 8192, values: 256 };
/** Parts stay this many times under the limits, so that two fit the platform at once and a retry repeats little. */
export const PARTS_PER_LIMIT = 4;

/** The share of one request's limits that a group takes. Throws when it is past one, since a group is never split. */
export function shareOfRequest(group: Group): number {
  const text = JSON.stringify(group);
  const bytes = Buffer.byteLength(text) + 1;
  // Two brackets stand for the request's object and its list of groups.
  const { values } = scanJson(`[[${text}]]`, LIMITS.jsonValues - ENVELOPE.values);
  const completions = group.completions?.length ?? 0;
  const refuse = (limit: string): RequestError =>
    new RequestError("limit_exceeded", `The group is over the limit of ${limit}. Make it several groups.`);
  if (bytes > LIMITS.requestBytes - ENVELOPE.bytes) throw refuse(formatBytes(LIMITS.requestBytes));
  if (completions > LIMITS.requestCompletions) throw refuse(`${formatCount(LIMITS.requestCompletions)} completions`);
  return Math.max(bytes / LIMITS.requestBytes, values / LIMITS.jsonValues, completions / LIMITS.requestCompletions);
}

/** The parts of a whole call. There is one even for no groups. */
export function partsOf({ groups }: ScoreRequest): number[][] {
  if (Array.isArray(groups)) return splitIntoParts(groups, [...groups.keys()]);
  throw new RewardlineError({ code: "invalid_request", message: "groups: expected a list.", param: "groups" });
}

/** The indices of the groups that go into each request. A group that cannot be sent is refused before any is. */
export function splitIntoParts(groups: Group[], indices: number[]): number[][] {
  const parts: number[][] = [[]];
  let filled = 0;
  for (const index of indices) {
    const share = shareAt(groups, index);
    if (filled > 0 && filled + share > 1 / PARTS_PER_LIMIT) {
      parts.push([]);
      filled = 0;
    }
    parts.at(-1)?.push(index);
    filled += share;
  }
  return parts;
}

/** An error counts groups within its part, and the caller counts them within the whole. */
export function renumbered(error: unknown, part: number[]): unknown {
  if (!(error instanceof RewardlineError) || !error.param) return error;
  const renumber = (text: string): string =>
    text.replace(/^groups\[(\d+)\]/, (_, place: string) => `groups[${part[Number(place)]}]`);
  const { code, message, param, requestId, status } = error;
  return new RewardlineError(
    { code, message: renumber(message), param: renumber(param), request_id: requestId },
    status,
  );
}

function shareAt(groups: Group[], index: number): number {
  try {
    return shareOfRequest(groups[index] as Group);
  } catch (error) {
    throw refusalAt(`groups[${index}]`, error);
  }
}

/** For an item that cannot be sent. `param` is its place in the call. */
export function refusalAt(param: string, error: unknown): RewardlineError {
  const code = error instanceof RequestError ? error.code : "invalid_request";
  return new RewardlineError({ code, message: `${param}: ${messageOf(error)}`, param });
}
