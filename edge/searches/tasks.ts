import { MIB } from "../../shared/limits.ts";
import type { Pending, Progress } from "./progress.ts";
import type { SearchRecord } from "./search-records.ts";
import type { Needs, Place } from "./stored.ts";

export type Stage = "generate" | "answers" | "rank" | "verify";

/** One prompt's part of a step. */
export interface Item {
  prompt: number;
  count: number;
  /** Of the first candidate to rank. */
  place: Place;
  /** The candidates to verify. */
  indexes: number[];
}

export interface Task {
  stage: Stage;
  items: Item[];
  bytes: number;
}

/** A step is one row of D1, and what a crash can lose. */
export const STEP = { candidates: 1024, bytes: 2 * MIB };

type Search = Pick<SearchRecord, "settings" | "pins">;

/** What the caller must post before the first pending move can go on. */
export function needsOf(search: Search, progress: Progress): Needs | null {
  const first = progress.pending[0] as Pending;
  const [stage, { count, indexes }] = [stageOf(first, search), itemOf(first, progress)];
  if (stage === "generate" && search.settings.source === "caller") return { candidates: count };
  if (stage !== "verify" || search.pins.verifier !== null) return null;
  return { verdicts: indexes.map((index) => ({ index, place: progress.stateOf(first.prompt).placeOf(index) })) };
}

/** The first pending move, and as many of those at the same stage as fit in a step. */
export function nextTask(search: Search, progress: Progress): Task {
  const task: Task = { stage: stageOf(progress.pending[0] as Pending, search), items: [], bytes: 0 };
  let room = task.stage === "generate" ? search.pins.calls_at_once : STEP.candidates;
  for (const pending of progress.pending) {
    if (stageOf(pending, search) !== task.stage) continue;
    const item = itemOf(pending, progress);
    if (task.stage === "generate") item.count = Math.min(item.count, room);
    const bytes = progress.stateOf(item.prompt).bytes + (pending.offer?.bytes ?? 0);
    if (task.items.length > 0 && (room === 0 || item.count > room || task.bytes + bytes > STEP.bytes)) break;
    task.items.push(item);
    task.bytes += bytes;
    room -= item.count;
  }
  return task;
}

function stageOf({ move, offer, keys }: Pending, { settings: { source, policy } }: Search): Stage {
  if (move.type === "verify") return "verify";
  if (source !== "given" && !offer) return "generate";
  return (policy.type === "majority" || policy.type === "weighted") && !keys ? "answers" : "rank";
}

function itemOf({ prompt, move, offer }: Pending, progress: Progress): Item {
  const state = progress.stateOf(prompt);
  const place = offer?.place ?? state.placeOf(state.run.drawn);
  if (move.type === "verify") return { prompt, count: move.indexes.length, place, indexes: move.indexes };
  return { prompt, count: offer?.count ?? Math.min(move.count, STEP.candidates), place, indexes: [] };
}
