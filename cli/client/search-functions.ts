// Calls the user's own `generate` and `verify`, and turns what they give into what a search takes.
import { messageOf } from "../../shared/errors.ts";
import type { Completion } from "../../shared/schemas/group.ts";
import type { AddCandidates, CallerVerdict } from "../../shared/schemas/search-requests.ts";
import { PARTS_PER_LIMIT, shareOfRequest } from "./parts.ts";
import { RewardlineError } from "./rewardline-error.ts";

/** Gives about `count` new candidates. Any over are kept for the next draw, and none means that there are no more. */
export type Generate = (count: number, context: { signal: AbortSignal }) => Completion[] | Promise<Completion[]>;

/** A number is a score, for `pass_threshold`. */
export type Verified = boolean | number | Pick<CallerVerdict, "passed" | "score">;

/** What it throws is a verifier's error, and not a failed candidate. */
export type Verify = (
  completion: Completion,
  context: { index: number; signal: AbortSignal },
) => Verified | Promise<Verified>;

const ERROR_CHARACTERS = 2000;

/** Candidates that were generated and not yet posted. */
export class Supply {
  readonly #generate: Generate;
  #spare: Completion[] = [];

  constructor(generate: Generate) {
    this.#generate = generate;
  }

  /** At most `count`, and no more than fit a request. */
  async take(count: number, signal: AbortSignal): Promise<AddCandidates> {
    if (this.#spare.length === 0) this.#spare = await this.#generated(count, signal);
    if (this.#spare.length === 0) return { candidates: [], last: true };
    let [taken, filled] = [0, 0];
    for (const completion of this.#spare.slice(0, count)) {
      filled += shareOfRequest({ prompt: "", completions: [completion] });
      if (taken > 0 && filled > 1 / PARTS_PER_LIMIT) break;
      taken++;
    }
    return { candidates: this.#spare.splice(0, taken) };
  }

  async #generated(count: number, signal: AbortSignal): Promise<Completion[]> {
    try {
      const candidates = await untilAborted(() => this.#generate(count, { signal }), signal);
      if (Array.isArray(candidates)) return [...candidates];
      throw new TypeError(`It must return a list of completions, and not ${kindOf(candidates)}.`);
    } catch (cause) {
      const error = new RewardlineError({ code: "generate_failed", message: `generate failed: ${messageOf(cause)}` });
      throw Object.assign(error, { cause });
    }
  }
}

/** It never rejects. Once `signal` is aborted it resolves at once, with an error. */
export async function verdictOf(
  verify: Verify,
  { index, completion }: { index: number; completion: Completion },
  signal: AbortSignal,
): Promise<CallerVerdict> {
  try {
    const given = await untilAborted(() => verify(completion, { index, signal }), signal);
    const { passed, score }: Pick<CallerVerdict, "passed" | "score"> =
      typeof given === "boolean" ? { passed: given } : typeof given === "number" ? { score: given } : (given ?? {});
    const isSound = typeof (passed ?? false) === "boolean" && Number.isFinite(score ?? 0);
    if (isSound && (passed ?? score) != null) return { index, passed, score };
    throw new TypeError(`verify must return true, false, a finite score or {passed, score}, and not ${kindOf(given)}.`);
  } catch (error) {
    return { index, error: messageOf(error).slice(0, ERROR_CHARACTERS) || "verify threw an error with no message." };
  }
}

/** A function that ignores its signal is left to finish alone. */
function untilAborted<Done>(work: () => Done | Promise<Done>, signal: AbortSignal): Promise<Done> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    new Promise<Done>((settle) => settle(work()))
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

function kindOf(value: unknown): string {
  return value == null || typeof value === "number" ? `${value}` : `this ${typeof value}`;
}
