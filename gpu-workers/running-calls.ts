import { setMaxListeners } from "node:events";
import { RequestError } from "../shared/errors.ts";
import { logEvent, requestIdOf, traceOf } from "../shared/log.ts";
import { countCompletions } from "../shared/schemas/group.ts";
import { VERSION } from "../shared/version.ts";
import type { WorkerRole } from "../shared/worker-options.ts";
import { roleOf } from "../shared/worker-pools.ts";
import { type AnswerLine, type Call, type CallLine, inBackground } from "../shared/worker-protocol.ts";
import type { Backlog } from "./backlog.ts";
import type { Metrics } from "./metrics.ts";
import { answerCall, type Services } from "./scoring/calls.ts";

export interface CallParts extends Services {
  role: WorkerRole;
  backlog: Backlog;
  metrics: Metrics;
  /** Beside a command's own output, only failures are logged. */
  logsEachCall: boolean;
}

/** Admits, answers, cancels and records the edge's calls. */
export class RunningCalls {
  readonly #parts: CallParts;
  readonly #running = new Map<string, AbortController>();

  constructor(parts: CallParts) {
    this.#parts = parts;
  }

  async answer({ id, version, call }: CallLine, characters: number): Promise<AnswerLine> {
    const { metrics, logsEachCall } = this.#parts;
    const end = metrics.begin(call);
    const completions = "groups" in call ? countCompletions(call.groups) : 0;
    const line = await this.#run({ id, version, call }, { completions, characters });
    const seconds = end(line);
    if (logsEachCall) {
      const [account, code] = [accountOf(call) || undefined, "error" in line ? line.error.code : undefined];
      const fields = { type: call.type, account, completions, duration_ms: Math.round(1000 * seconds), code };
      logEvent(code ? "warning" : "info", "call", { request_id: requestIdOf(id), ...fields });
    }
    return line;
  }

  cancel(ids: string[]): void {
    for (const id of ids) this.#running.get(id)?.abort(new RequestError("cancelled", "The caller hung up."));
  }

  async #run({ id, version, call }: CallLine, load: Parameters<Backlog["hold"]>[1]): Promise<AnswerLine> {
    const { role, backlog } = this.#parts;
    const controller = new AbortController();
    // Each of a call's running checks listens.
    setMaxListeners(0, controller.signal);
    this.#running.set(id, controller);
    try {
      if (version !== VERSION) {
        const message = `The edge is version ${version}, and a worker ${VERSION}. The operator must give both the same.`;
        throw new RequestError("worker_unavailable", message);
      }
      if (role !== "both" && role !== roleOf(call)) {
        const message = `A worker for ${role} is in a pool for ${roleOf(call)}. The operator must move it, or change its --role.`;
        throw new RequestError("worker_unavailable", message);
      }
      const work = (): ReturnType<typeof answerCall> => answerCall(call, this.#parts, controller.signal);
      return { id, answer: await backlog.hold(accountOf(call), load, work) };
    } catch (error) {
      if (error instanceof RequestError)
        return { id, error: { code: error.code, message: error.message, param: error.param } };
      logEvent("error", "call_failed", { request_id: requestIdOf(id), ...traceOf(error) });
      return {
        id,
        error: { code: "internal", message: "The worker failed. Its log has the cause.", param: undefined },
      };
    } finally {
      this.#running.delete(id);
    }
  }
}

/** Calls that only look at a model belong to no account, and share one name. */
function accountOf(call: Call): string {
  if ("endpoint" in call)
    return call.endpoint.is_background ? inBackground(call.endpoint.account) : call.endpoint.account;
  return ("account" in call && call.account) || "";
}
