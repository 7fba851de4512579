// The two places that a selection reads from: a batch, or a file of results with its input.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { messageOf } from "../../shared/errors.ts";
import { rowsByPrompt } from "../../shared/rows/grouping.ts";
import { describeMapping } from "../../shared/rows/mapping.ts";
import type { Row } from "../../shared/rows/row.ts";
import { isCells } from "../../shared/rows/table.ts";
import { hasEnded, resultLineSchema } from "../../shared/schemas/batches.ts";
import { validate } from "../../shared/schemas/validate.ts";
import type { Connection } from "../batches/connection.ts";
import { joinedLines, joinedName } from "../batches/join.ts";
import type { Group, Mapping } from "../client/index.ts";
import { inputRows, jsonRows } from "../files/input-file.ts";
import { say } from "../terminal/say.ts";
import { counted } from "../terminal/wording.ts";

export interface ScoredRow {
  row: number;
  place: string;
  /** The first row of its group. */
  first: number;
  /** Undefined for a bad row. */
  group: Group | undefined;
  /** The row as its file has it, when it was asked for. */
  columns: unknown;
  scores: (number | null)[];
}

/** Only what a selection needs. The lines of `rewardline score` have no `group`. */
const lineSchema = z.looseObject({
  row: resultLineSchema.shape.row,
  id: resultLineSchema.shape.id.optional(),
  group: resultLineSchema.shape.group.optional(),
  results: z.array(z.object({ score: z.number().nullable() })),
});
type Line = z.infer<typeof lineSchema>;

export async function* rowsOfBatch(
  connection: Connection,
  id: string,
  groupBy: string | undefined,
): AsyncGenerator<ScoredRow> {
  const { client, signal, command } = connection;
  const batch = await client.batches.get(id, { signal });
  if (!hasEnded(batch))
    throw new Error(`${id} is ${batch.status}. Wait for its end: ${command(`batches attach ${id}`)}`);
  if (batch.status !== "completed") say(`warning: ${id} did not complete, so some groups may lack completions.`);
  const lines = client.batches.results(id, { signal });
  for await (const { line, row } of joinedLines(connection, batch, lines, groupBy !== undefined)) {
    const scores = line.results.map(({ score }) => score);
    const reason = misfit(row.group, scores);
    if (reason) throw new Error(`Row ${row.row} of ${batch.dataset} is no longer what ${id} scored: ${reason}.`);
    yield {
      row: row.row,
      place: row.place,
      first: line.group ?? row.row,
      group: row.group,
      columns: row.columns,
      scores,
    };
  }
}

export async function* rowsOfFiles(
  { results, input }: { results: string; input: string },
  { mapping, groupBy }: { mapping: Mapping | undefined; groupBy: string | undefined },
  signal: AbortSignal,
): AsyncGenerator<ScoredRow> {
  const foreign = (reason: string): Error =>
    new Error(
      `${results} does not hold the results of ${input}: ${reason}. Give the file that was scored, with the same --layout and --map.`,
    );
  const lines = resultLines(results, signal);
  const rows = inputRows(
    input,
    {
      mapping,
      alsoRead: groupBy === undefined ? [] : [groupBy],
      onMapping: (chosen) => say(`Reading with ${describeMapping(chosen)}`),
      // These are about scoring, which is done.
      warn() {},
    },
    signal,
  );
  try {
    let count = 0;
    for await (const adjacent of rowsByPrompt(rows)) {
      for (const row of adjacent.rows) {
        const { done, value } = await lines.next();
        if (done) throw foreign(`it ends after ${counted(count, "row")}, and the input goes on`);
        const { line, place } = value;
        if (line.row !== row.index) {
          throw new Error(
            `${place} of ${results} is for row ${line.row}, where row ${row.index} should be. The results must be whole, and in their order.`,
          );
        }
        const group = "group" in row ? row.group : undefined;
        const scores = line.results.map(({ score }) => score);
        const reason = otherCell(row, line) ?? misfit(group, scores);
        if (reason) throw foreign(`at ${row.place} of the input, ${reason}`);
        count++;
        const first = line.group === undefined ? adjacent.rows[0]?.index : line.group;
        yield { row: row.index, place: row.place, first: first ?? row.index, group, columns: row.cells, scores };
      }
    }
    if (!(await lines.next()).done)
      throw foreign(`the input ends after ${counted(count, "row")}, and the results go on`);
  } finally {
    await lines.return(undefined);
  }
}

async function* resultLines(path: string, signal: AbortSignal): AsyncGenerator<{ line: Line; place: string }> {
  const wanted = `Give the JSON Lines that "rewardline batch" or "rewardline score" wrote, or a batch's id.`;
  if (/\.(csv|parquet)$/i.test(path)) throw new Error(`Cannot select from ${path}. ${wanted}`);
  for await (const { place, value } of jsonRows(path, () => {}, signal)) {
    let line: Line;
    try {
      line = validate(lineSchema, value);
    } catch (error) {
      throw new Error(`Cannot read ${path}. ${place}: ${messageOf(error).replace(/\.?$/, ".")} ${wanted}`);
    }
    yield { line, place };
  }
}

function misfit(group: Group | undefined, scores: (number | null)[]): string | undefined {
  if (!group) return scores.some((score) => score !== null) ? "the row cannot be read, yet it has a score" : undefined;
  const { length } = group.completions;
  return length === scores.length
    ? undefined
    : `the row has ${counted(length, "completion")} and ${counted(scores.length, "result")}`;
}

/** Compares the ids, and any columns that `--join` added. */
function otherCell({ id, cells }: Row, line: Line): string | undefined {
  if (id !== (line.id ?? null))
    return `the id is ${JSON.stringify(id)} and the results' is ${JSON.stringify(line.id ?? null)}`;
  const isJoined = !Object.hasOwn(line, "scorer") || Object.hasOwn(line, "group");
  const differing = Object.entries(isCells(cells) && isJoined ? cells : {}).find(([name, cell]) => {
    const joined = joinedName(name, "line");
    // Through JSON, as the joined cell came, in which -0 is 0.
    return Object.hasOwn(line, joined) && !isDeepStrictEqual(line[joined], JSON.parse(JSON.stringify(cell ?? null)));
  });
  return differing && `${JSON.stringify(differing[0])} is not as the results have it`;
}
