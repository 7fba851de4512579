import type { Connection } from "../batches/connection.ts";
import type { ScoreRequest, Scorer, ScorerInfo } from "../client/index.ts";
import { showingDownloads } from "../terminal/progress.ts";

/** Refuses a wrong scorer, and shows any download, before anything is uploaded or started. */
export async function checkedScorers(
  { client, signal }: Connection,
  scorers: (Scorer | undefined)[],
  params: ScoreRequest["params"],
): Promise<ScorerInfo[]> {
  const infos = [];
  for (const scorer of scorers.filter((each) => each !== undefined)) {
    infos.push((await showingDownloads(client, client.score({ scorer, params, groups: [] }, { signal }))).scorer);
  }
  return infos;
}
