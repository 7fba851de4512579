import { hash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { groupedBy } from "../../shared/grouped-by.ts";
import { groupingValue } from "../../shared/rows/grouping.ts";
import { type Answer, answerOf, type Context, exampleOf } from "../../shared/selection/examples.ts";
import { type Candidate, type LeftOut, type Rule, select } from "../../shared/selection/select.ts";
import { Spool } from "../files/spool.ts";
import type { ScoredRow } from "./scored-rows.ts";

export interface Selecting extends Rule {
  groupBy?: string | undefined;
  conversational?: boolean | undefined;
  acrossPrompts?: boolean | undefined;
  scores?: boolean | undefined;
}

export interface Tally extends LeftOut {
  completions: number;
  groups: number;
  nulls: number;
  /** Groups whose completions have several prompts, and so were paired apart. */
  mixed: number;
  /** Examples that another group had already given. */
  repeats: number;
  written: number;
}

/** Its text is in the spool, so memory grows with the number of completions and not with their size. */
interface Spooled extends Candidate {
  row: number;
  prompt: string;
  contextAt: number;
  answerAt: number;
}

const GROUPS_PER_TURN = 4096;

const digest = (text: string): string => hash("sha256", text, "buffer").toString("latin1", 0, 12);

export function newTally(): Tally {
  const leftOut = { duplicates: 0, ties: 0, not_above: 0, outranked: 0, within_margin: 0, alone: 0 };
  return { ...leftOut, completions: 0, groups: 0, nulls: 0, mixed: 0, repeats: 0, written: 0 };
}

/** JSON Lines of examples, in the order of their groups' first rows. None comes until every row has been checked. */
export async function* selectedLines(
  rows: AsyncIterable<ScoredRow>,
  selecting: Selecting,
  tally: Tally,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const spool = await Spool.open();
  try {
    const { groups, hasMessages } = await gathered(rows, selecting, spool, tally);
    const form = { isConversational: hasMessages || !!selecting.conversational, isImplicit: !!selecting.acrossPrompts };
    const written = new Set<string>();
    for (const group of groups.values()) {
      // Writes to a file can finish at once, and Ctrl-C needs a turn of the event loop.
      if (++tally.groups % GROUPS_PER_TURN === 0) await nextTurn(undefined, { signal });
      const parts = selecting.pairs && !selecting.acrossPrompts ? byPrompt(group) : [group];
      if (parts.length > 1) tally.mixed++;
      for (const part of parts) {
        const { examples, leftOut } = select(part, selecting);
        for (const [reason, count] of Object.entries(leftOut)) tally[reason as keyof LeftOut] += count;
        for (const sides of examples) {
          const identity = sides.map(({ content }) => content).join("");
          if (written.has(identity)) {
            tally.repeats++;
            continue;
          }
          written.add(identity);
          tally.written++;
          const texts = sides.map(({ contextAt, answerAt }) => ({
            ...spool.at<Context>(contextAt),
            ...spool.at<Answer>(answerAt),
          }));
          yield `${JSON.stringify({ ...exampleOf(texts, form), ...(selecting.scores && originOf(sides)) })}\n`;
        }
      }
    }
  } finally {
    await spool.close();
  }
}

async function gathered(
  rows: AsyncIterable<ScoredRow>,
  { groupBy }: Selecting,
  spool: Spool,
  tally: Tally,
): Promise<{ groups: Map<string | number, Spooled[]>; hasMessages: boolean }> {
  const groups = new Map<string | number, Spooled[]>();
  let hasMessages = false;
  let last = { digest: "", at: 0 };
  for await (const scored of rows) {
    const { row, group, scores } = scored;
    tally.completions += scores.length;
    tally.nulls += scores.filter((score) => score === null).length;
    if (!group) continue;
    const key = groupBy === undefined ? scored.first : keyOf(scored, groupBy);
    const members = groups.get(key) ?? [];
    groups.set(key, members);
    const context = JSON.stringify({ prompt: group.prompt, tools: group.tools ?? undefined });
    const contextDigest = digest(context);
    if (contextDigest !== last.digest) last = { digest: contextDigest, at: spool.add(context) };
    for (const [index, completion] of group.completions.entries()) {
      const score = scores[index];
      if (score == null) continue;
      const answer = answerOf(completion);
      hasMessages ||= typeof group.prompt !== "string" || typeof answer.content !== "string" || !!group.tools?.length;
      const text = JSON.stringify(answer);
      const prompt = answer.lead.length > 0 ? digest(last.digest + JSON.stringify(answer.lead)) : last.digest;
      members.push({
        score,
        row,
        prompt,
        content: digest(prompt + text),
        contextAt: last.at,
        answerAt: spool.add(text),
      });
    }
  }
  return { groups, hasMessages };
}

function keyOf({ row, columns, group, scores, place }: ScoredRow, groupBy: string): string | number {
  if (scores.every((score) => score === null)) return row;
  const value = groupingValue(columns, group, groupBy);
  if (value === undefined) throw new Error(`--group-by: ${place}: The row has no ${JSON.stringify(groupBy)}.`);
  return digest(value);
}

function byPrompt(group: Spooled[]): Spooled[][] {
  const parts = groupedBy(group, ({ prompt }) => prompt);
  return parts.size > 0 ? [...parts.values()] : [group];
}

function originOf([first, second]: Spooled[]): object {
  if (!second) return { row: first?.row, score: first?.score };
  return { row_chosen: first?.row, row_rejected: second.row, score_chosen: first?.score, score_rejected: second.score };
}
