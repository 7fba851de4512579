import { RequestError, ResultError } from "../../shared/errors.ts";
import { formatCount, MIB } from "../../shared/limits.ts";
import type { GroupResults } from "../../shared/schemas/score.ts";
import type { EndpointCaller } from "./caller.ts";

const MAX_CALLS = 2 ** 17;
/** What the endpoint's own words may take in one answer, which the edge has to hold. */
const QUOTED_CHARACTERS = 8 * MIB;

/** Read once the jobs have run. */
export type Later<Value> = () => Value | ResultError;

/** Scores a group, once its jobs have run. `calls` has, for each completion, how many gave it a verdict. */
export type Finish = () => Pick<GroupResults, "results" | "details"> & { calls: number[] };

/** A request's calls to its endpoint. All are listed before any is made, so too many are refused at no cost. */
export class Jobs {
  readonly #jobs: { place: number; run(caller: EndpointCaller): Promise<void> }[] = [];
  #placeInGroup = 0;

  /** How many characters of each reply can be passed on. */
  get allowance(): number {
    return Math.floor(QUOTED_CHARACTERS / this.#jobs.length);
  }

  startGroup(): void {
    this.#placeInGroup = 0;
  }

  add<Value>(work: (caller: EndpointCaller) => Promise<Value>): Later<Value> {
    if (this.#jobs.length >= MAX_CALLS) {
      const message = `The request needs over ${formatCount(MAX_CALLS)} calls to its endpoint. Send fewer groups at once.`;
      throw new RequestError("limit_exceeded", message, "groups");
    }
    let outcome: Value | ResultError;
    async function run(caller: EndpointCaller): Promise<void> {
      try {
        caller.signal.throwIfAborted();
        outcome = await work(caller);
      } catch (error) {
        if (!(error instanceof ResultError)) throw error;
        outcome = error;
      }
    }
    this.#jobs.push({ place: this.#placeInGroup++, run });
    return () => outcome;
  }

  async run(caller: EndpointCaller): Promise<void> {
    // Groups take turns, so that one on which the endpoint always fails does not make it look down.
    const waiting = this.#jobs.sort((a, b) => a.place - b.place).values();
    const runner = async (): Promise<void> => {
      for (const { run } of waiting) await run(caller);
    };
    await Promise.all(Array.from({ length: Math.min(caller.endpoint.max_concurrency, this.#jobs.length) }, runner));
  }
}
