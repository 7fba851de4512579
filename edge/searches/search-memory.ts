import { MIB } from "../../shared/limits.ts";
import { ByteLane } from "../account/byte-lane.ts";
import type { Progress } from "./progress.ts";

const STEPS_BYTES = 8 * MIB;
const LEAST_STEP_BYTES = 32 * 1024;
const KEPT = { searches: 256, draws: 200_000 };

/** Bounds what an account's searches have in memory, of which a Worker has 128 MB. */
export class SearchMemory {
  readonly #steps = new ByteLane(STEPS_BYTES);
  readonly #kept = new Map<string, Progress>();

  withStep<Done>(bytes: number, signal: AbortSignal, use: () => Promise<Done>): Promise<Done> {
    return this.#steps.during(Math.min(Math.max(bytes, LEAST_STEP_BYTES), STEPS_BYTES), signal, use);
  }

  /** Whoever takes one keeps it again only if all that was applied to it has been committed. */
  take(id: string): Progress | undefined {
    const progress = this.#kept.get(id);
    this.#kept.delete(id);
    return progress;
  }

  /** Saves reading every step again. The oldest make room. */
  keep(id: string, progress: Progress): void {
    this.#kept.set(id, progress);
    let draws = 0;
    for (const { weight } of this.#kept.values()) draws += weight;
    for (const [oldId, { weight }] of this.#kept) {
      if (oldId === id || (draws <= KEPT.draws && this.#kept.size <= KEPT.searches)) return;
      this.#kept.delete(oldId);
      draws -= weight;
    }
  }
}
