import { createHash } from "node:crypto";
import type { Result } from "../../shared/schemas/score.ts";

export interface Vote {
  key: string | undefined;
  result: Result;
}

/** For a caller that counts the votes itself. */
export function withKey({ key, result }: Vote): Result {
  if (result.error) return result;
  const hash = key === undefined ? undefined : createHash("sha256").update(key).digest("base64").slice(0, 16);
  return { score: 0, error: null, details: { key: hash } };
}

/** Each answer scores its share of the votes, and the most common pass. A completion that failed has no vote. */
export function countVotes(votes: Vote[]): Result[] {
  const classes = new Map<string | undefined, { index: number; votes: number }>();
  for (const { key } of votes) {
    if (key === undefined) continue;
    const own = classes.get(key) ?? { index: classes.size, votes: 0 };
    own.votes++;
    classes.set(key, own);
  }
  const voters = votes.filter(({ result }) => !result.error).length;
  const most = Math.max(...[...classes.values()].map((each) => each.votes));
  return votes.map(({ key, result }) => {
    if (result.error) return result;
    const own = classes.get(key);
    const passed = own?.votes === most;
    const reason = own && !passed && { reason: `Another answer has ${most} votes.` };
    const details = { ...result.details, ...reason, class: own?.index ?? null, votes: own?.votes ?? 0 };
    return { score: details.votes / voters, error: null, passed, details };
  });
}
