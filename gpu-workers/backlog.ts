import { RequestError } from "../shared/errors.ts";
import { formatCount, MIB } from "../shared/limits.ts";

type Load = Record<"completions" | "characters", number>;

const MEASURES = ["completions", "characters"] as const;
const MAX_CHARACTERS = 256 * MIB;
/** The whole backlog, in one account's limits. It is the least at which one full account costs the next nothing. */
const ROOM_IN_LIMITS = 3;

/**
 * Bounds the work that a worker has accepted and not yet answered. An account may hold up to its limit, and never more
 * than it leaves free, so there is always room for another.
 */
export class Backlog {
  readonly #limit: Load;
  readonly #total: Load = { completions: 0, characters: 0 };
  readonly #held = new Map<string, Load>();

  /** `maxCompletions` is for each account. */
  constructor(maxCompletions: number) {
    this.#limit = { completions: maxCompletions, characters: MAX_CHARACTERS };
  }

  /** Runs `work`, or refuses it at once. A call counts for at most the limit, or a large one could never run. */
  async hold<Done>(account: string, size: Load, work: () => Promise<Done>): Promise<Done> {
    const load = { ...size };
    const own = this.#held.get(account);
    for (const measure of MEASURES) {
      const limit = this.#limit[measure];
      load[measure] = Math.min(size[measure], limit);
      const free = ROOM_IN_LIMITS * limit - this.#total[measure] - load[measure];
      if ((own?.[measure] ?? 0) + load[measure] <= Math.min(limit, free)) continue;
      const queued = `This account has ${formatCount(own?.completions ?? 0)} completions in it`;
      throw new RequestError("overloaded", `The queue has no room for this request. ${queued}. Retry shortly.`);
    }
    this.#count(account, load, 1);
    try {
      return await work();
    } finally {
      this.#count(account, load, -1);
    }
  }

  #count(account: string, load: Load, sign: 1 | -1): void {
    const own = this.#held.get(account) ?? { completions: 0, characters: 0 };
    for (const measure of MEASURES) {
      own[measure] += sign * load[measure];
      this.#total[measure] += sign * load[measure];
    }
    if (MEASURES.some((measure) => own[measure] > 0)) this.#held.set(account, own);
    else this.#held.delete(account);
  }
}
