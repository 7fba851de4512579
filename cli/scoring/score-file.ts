import { pipeline } from "node:stream/promises";
import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { Advantage, ScoreRequest } from "../../shared/schemas/score.ts";
import type { Scorer, ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { Rewardline, RewardlineError } from "../client/index.ts";
import { writeOutput } from "../files/output-file.ts";
import { progressBar, showingDownloads } from "../terminal/progress.ts";
import { say } from "../terminal/say.ts";
import { formatRanking } from "./ranking.ts";
import type { RowFile } from "./row-file.ts";
import { type RowScoring, type ScoredRow, scoreRows } from "./score-rows.ts";

export interface ScoreOptions {
  scorer: Scorer;
  advantage?: Advantage;
  params?: ScoreRequest["params"];
  out?: string;
  table?: boolean;
  threshold?: number;
}

const MAX_REPORTED_ROWS = 10;

/**
 * Scores a file and writes its results. Returns how many rows could not be read. When a request fails, as it does once
 * credit runs out, the rows that were scored are written before its error is thrown.
 */
export async function scoreFile(
  client: Rewardline,
  file: RowFile,
  { scorer: asked, advantage, params, out, table, threshold }: ScoreOptions,
  signal: AbortSignal,
): Promise<number> {
  const { scorer } = await showingDownloads(client, client.score({ scorer: asked, groups: [] }, { signal }));
  const bar = progressBar("Scoring", "rows", file.rowCount);
  const request = { scorer: asked, advantage, params };
  const display =
    "digest" in scorer
      ? { scorer, threshold: threshold ?? (scorer.activation === "none" ? undefined : 0.5) }
      : undefined;
  const tally = { rows: 0, completions: 0, unscored: 0, badRows: 0, costMicros: 0, problems: [] as string[] };
  let failure: RewardlineError | undefined;
  const scoring: RowScoring = {
    client,
    request,
    scorer,
    signal,
    onProgress(rows, costMicros) {
      bar.increment(rows);
      tally.costMicros += costMicros;
    },
    onFailure(error) {
      failure ??= error;
    },
  };

  async function* scored(): AsyncGenerator<ScoredRow> {
    for await (const each of scoreRows(file.read(), scoring)) {
      tally.rows++;
      const errors = each.results.flatMap(({ error }) => error ?? []);
      tally.completions += each.results.length;
      tally.unscored += errors.length;
      if ("problem" in each.row) tally.badRows++;
      if (errors[0] && tally.problems.length < MAX_REPORTED_ROWS) {
        tally.problems.push(`${each.row.place}: ${"problem" in each.row ? each.row.problem : errors[0].message}`);
      }
      yield each;
    }
    bar.stop();
    if (failure && tally.rows === 0) throw failure;
  }
  let writtenTo: string | undefined;
  try {
    if (out !== undefined) writtenTo = await writeOutput(out, jsonLines(scored(), scorer), () => !failure);
    else if (table) process.stdout.write(await formatRanking(scored(), process.stdout.columns || 120, display));
    else await pipeline(jsonLines(scored(), scorer), process.stdout, { end: false });
  } finally {
    bar.stop();
  }

  for (const problem of tally.problems) say(problem);
  const counts = `${formatCount(tally.completions - tally.unscored)} of ${formatCount(tally.completions)}`;
  if (failure) {
    const ofAll = file.rowCount === undefined ? "" : ` of ${formatCount(file.rowCount)}`;
    const place = writtenTo === undefined ? "in the output" : `in ${writtenTo}`;
    console.error(`Stopped after scoring ${formatCount(tally.rows)}${ofAll} rows, which are ${place}.`);
  } else if (tally.unscored > 0)
    console.error(`Scored ${counts} completions. The others are null, each with its reason.`);
  else if (out !== undefined) console.error(`Scored ${counts} completions into ${out}.`);
  if (tally.costMicros > 0) console.error(`It cost ${formatUnits(tally.costMicros)}.`);
  if (failure) throw failure;
  return tally.badRows;
}

/** Each line carries the settings, so that it can be traced after files are split or joined. */
async function* jsonLines(scored: AsyncIterable<ScoredRow>, scorer: ScorerInfo): AsyncGenerator<string> {
  for await (const { row, results } of scored) {
    yield `${JSON.stringify({ row: row.index, id: row.id, results, scorer })}\n`;
  }
}
