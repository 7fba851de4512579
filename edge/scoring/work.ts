import { StepBudget } from "../../shared/formula/evaluate.ts";
import { MIB } from "../../shared/limits.ts";
import type { ScoreRequest } from "../../shared/schemas/score.ts";
import type { ScorerInfo } from "../../shared/schemas/scorer.ts";
import { type Answers, type Call, inBackground } from "../../shared/worker-protocol.ts";
import { ByteLane } from "../account/byte-lane.ts";
import type { AccountContext } from "../account/context.ts";
import type { Plan } from "./plan.ts";

/** Each call holds its own copy of the groups, so a large request's components take turns. */
const CALLS_BYTES = 4 * MIB;

/** Shared by all work, since one request can plan several scorers and no two calls may have the same id. */
let calls = 0;

/** What the parts of one request share while it is scored. */
export class Work {
  readonly params: Record<string, unknown>;
  readonly countsWithinGroup: boolean;
  readonly isBackground: boolean;
  /** Has each result of a vote carry a key of its answer, so that votes can be counted across calls. */
  keysAnswers = false;
  readonly formulaSteps = new StepBudget();
  readonly #context: AccountContext;
  readonly #turns: ByteLane;
  readonly #settings = new Map<Plan, Promise<ScorerInfo>>();

  constructor({ params, count_cached }: Pick<ScoreRequest, "params" | "count_cached">, context: AccountContext) {
    this.params = params ?? {};
    this.countsWithinGroup = count_cached === "within_group";
    this.isBackground = context.job !== undefined && !context.job.isAwaited;
    this.#context = context;
    this.#turns = new ByteLane(Math.max(1, Math.floor(CALLS_BYTES / (context.bodyBytes + 1))));
  }

  async call<Asked extends Call>(call: Asked): Promise<Answers[Asked["type"]]> {
    const { caller, workers, signal, transaction } = this.#context;
    const sent = this.isBackground ? behindOthers(call) : call;
    await this.#turns.acquire(1, signal);
    try {
      return await workers.call(`${caller.requestId}/${calls++}`, sent, signal, {
        onHeartbeat: () => transaction.renew(),
      });
    } finally {
      transaction.renew();
      this.#turns.release(1);
    }
  }

  /** A part's settings go into its parent's fingerprint whether or not it is needed, and asking shows that it can run. */
  settingsOf(plan: Plan): Promise<ScorerInfo> {
    const { recentSettings } = this.#context;
    const ask = async (): Promise<ScorerInfo> => {
      const recent = plan.key === undefined ? undefined : recentSettings.get(plan.key);
      const settings = recent ?? (await plan.run([], this, undefined)).scorer;
      if (plan.key !== undefined && plan.key.length < 4096 && !recent) recentSettings.set(plan.key, settings);
      return settings;
    };
    const settings = this.#settings.get(plan) ?? ask();
    this.#settings.set(plan, settings);
    return settings;
  }

  async settingsOfEach(plans: Map<string, Plan>): Promise<Record<string, ScorerInfo>> {
    return Object.fromEntries(
      await Promise.all([...plans].map(async ([name, plan]) => [name, await this.settingsOf(plan)])),
    );
  }
}

function behindOthers<Asked extends Call>(call: Asked): Asked {
  if ("endpoint" in call) return { ...call, endpoint: { ...call.endpoint, is_background: true } };
  return "account" in call && call.account ? { ...call, account: inBackground(call.account) } : call;
}
