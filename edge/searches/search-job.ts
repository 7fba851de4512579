import { RequestError } from "../../shared/errors.ts";
import type { AccountContext, AccountParts } from "../account/context.ts";
import { jobContext } from "../account/job-context.ts";
import { written } from "../db/write.ts";
import { searchBlobs } from "../jobs/blob-names.ts";
import { deleteBlobs } from "../jobs/delete-blobs.ts";
import type { JobKind, Stint } from "../jobs/job-runner.ts";
import { AlreadyWritten } from "../ledger/ledger.ts";
import type { Progress } from "./progress.ts";
import type { SearchRecord } from "./search-records.ts";
import { STAGES } from "./stages.ts";
import { deadlineOf, ended, endedByBudget, nextState, progressOf, recordStep } from "./steps.ts";
import { nextTask } from "./tasks.ts";

/** These keep a stint within an invocation's 1,000 calls and 30 s of CPU time. */
const STINT = { steps: 100, fetches: 400, ms: 120_000 };

class OutOfTime extends Error {}

/** Takes a search's steps until it ends or needs its caller. */
export function searchJob(parts: AccountParts): JobKind {
  const { searches, env } = parts;

  /** Its work, its record and its charge are one commit, under a reference that the ledger takes only once. */
  async function takeStep(search: SearchRecord, progress: Progress, stopped: AbortSignal): Promise<SearchRecord> {
    const { id, steps, key_id, settings, standing, pins } = search;
    const { stage, items, bytes } = nextTask(search, progress);
    const controller = new AbortController();
    const stop = (): void => controller.abort(stopped.reason);
    const leftMs = (deadlineOf(search) ?? Infinity) - Date.now();
    if (leftMs <= 0) throw new OutOfTime();
    stopped.throwIfAborted();
    stopped.addEventListener("abort", stop);
    const cancelTimeout = parts.timeouts.after(leftMs, () => controller.abort(new OutOfTime()));
    const leftMicros = (settings.budget.max_cost_micros ?? Infinity) - standing.cost_micros;
    const job = {
      reference: `${id}/${steps}`,
      isAwaited: settings.prompts === null,
      reserve: async () => leftMicros,
    };
    let context: AccountContext | undefined;
    try {
      return await searches.memory.withStep(bytes, controller.signal, async () => {
        context = await jobContext(parts, key_id, id, controller, { job, bodyBytes: bytes, modelPins: pins.models });
        const after = recordStep(search, progress, await STAGES[stage](items, { search, progress, context }), context);
        await context.transaction.commit();
        return after;
      });
    } catch (error) {
      // Other parts of a recipe may still be running.
      controller.abort(error);
      throw controller.signal.reason;
    } finally {
      cancelTimeout();
      stopped.removeEventListener("abort", stop);
      context?.transaction.close();
    }
  }

  async function run(first: SearchRecord, { signal, progressed }: Stint): Promise<boolean> {
    const progress = await progressOf(first, parts);
    const state = nextState(first, progress);
    if (state.status !== "running") await written(searches.setState(first, state), "the search's status");
    let search = { ...first, ...state };
    const until = {
      steps: first.steps + STINT.steps,
      fetches: searches.texts.fetches + STINT.fetches,
      ms: Date.now() + STINT.ms,
    };
    try {
      while (search.status === "running") {
        search = await takeStep(search, progress, signal);
        progressed();
        if (search.steps >= until.steps || searches.texts.fetches >= until.fetches || Date.now() >= until.ms) break;
      }
    } catch (error) {
      if (error instanceof AlreadyWritten) return true;
      const isOverCap = error instanceof RequestError && error.code === "max_cost_reached";
      if (!isOverCap && !(error instanceof OutOfTime)) throw error;
      const ending = endedByBudget(search, isOverCap ? "max_cost_micros" : "max_seconds");
      await written(searches.end(search.id, ending), "the search's status");
      return false;
    }
    if (search.ended_at === null) searches.memory.keep(search.id, progress);
    return search.status === "running";
  }

  return {
    async work(id, stint) {
      const search = await searches.get(id);
      if (search?.due_at == null || search.due_at > Date.now()) return false;
      if (search.status === "running") return run(search, stint);
      if (search.status !== "deleting") {
        // One that waits for its caller is due only at its deadline.
        await written(searches.end(id, endedByBudget(search, "max_seconds")), "the search's status");
        return false;
      }
      searches.texts.forget(id);
      if (!(await deleteBlobs(env.BLOBS, [searchBlobs(id)]))) return true;
      await searches.remove(id);
      return false;
    },
    async giveUp(id, error) {
      if ((await searches.get(id))?.status === "deleting") throw new Error(error.message);
      await searches.end(id, ended({ status: "failed", error }));
    },
  };
}
