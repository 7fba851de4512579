import { RequestError } from "../../shared/errors.ts";
import { AlreadyWritten } from "../ledger/ledger.ts";
import type { Claim, KeptAnswers } from "./kept-answers.ts";

export interface Answer {
  text: string;
  isReplayed: boolean;
}

/** Does the work, and commits its answer under the claim. */
type Compute = (controller: AbortController) => Promise<string>;

interface Running {
  requestHash: string;
  controller: AbortController;
  callers: number;
  done: Promise<Answer>;
}

/** Gives every request with one Idempotency-Key the answer of one computation. */
export class Idempotency {
  readonly #kept: KeptAnswers;
  readonly #running = new Map<string, Running>();

  constructor(kept: KeptAnswers) {
    this.#kept = kept;
  }

  /** The work goes on while any of its callers waits. */
  async once(claim: Claim, signal: AbortSignal, compute: Compute): Promise<Answer> {
    // Work that all have left may still be committing.
    while (this.#running.get(claim.id)?.controller.signal.aborted) {
      await this.#running.get(claim.id)?.done.catch(() => {});
    }
    signal.throwIfAborted();
    const joined = this.#running.get(claim.id);
    if (joined && joined.requestHash !== claim.requestHash) throw conflict();
    const running = joined ?? this.#start(claim, compute);
    running.callers++;
    signal.addEventListener("abort", () => --running.callers === 0 && running.controller.abort(signal.reason));
    const answer = await running.done;
    return joined ? { ...answer, isReplayed: true } : answer;
  }

  #start(claim: Claim, compute: Compute): Running {
    const controller = new AbortController();
    const done = this.#answer(claim, controller, compute).finally(() => this.#running.delete(claim.id));
    const running = { requestHash: claim.requestHash, controller, callers: 0, done };
    this.#running.set(claim.id, running);
    return running;
  }

  async #answer(claim: Claim, controller: AbortController, compute: Compute): Promise<Answer> {
    try {
      return (await this.#replay(claim)) ?? { text: await compute(controller), isReplayed: false };
    } catch (error) {
      // An earlier attempt's commit, which was thought lost, has landed since the lookup.
      const replayed = error instanceof AlreadyWritten && (await this.#replay(claim));
      if (replayed) return replayed;
      throw error;
    }
  }

  async #replay(claim: Claim): Promise<Answer | undefined> {
    const row = await this.#kept.find(claim.id);
    if (row && row.request_hash !== claim.requestHash) throw conflict();
    return row && { text: await this.#kept.read(row, claim), isReplayed: true };
  }
}

function conflict(): RequestError {
  const message = "This Idempotency-Key was used with another route, query or body. Give each request its own.";
  return new RequestError("idempotency_conflict", message);
}
