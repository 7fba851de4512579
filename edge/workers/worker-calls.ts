import { RequestError } from "../../shared/errors.ts";
import { Timeouts } from "../../shared/timeouts.ts";
import { affinityOf, isRepeatable, poolOf, ranked, roleOf } from "../../shared/worker-pools.ts";
import { type Answers, type Call, HEARTBEAT_MS, type WorkerStatus } from "../../shared/worker-protocol.ts";
import type { Env } from "../env.ts";
import { CallSender } from "./call-sender.ts";
import { withFailover } from "./failover.ts";
import { refuseUnlike } from "./likeness.ts";
import { scoreInParts } from "./split-score.ts";
import { Connections, WorkerLink } from "./worker-link.ts";
import { type WorkerSettings, workerSettings } from "./worker-settings.ts";

export interface Hooks<Asked> {
  /** Called about every ten seconds while the call is under way. */
  onHeartbeat?: () => void;
  /** Gives what to send in place of a call that another worker may still be running. */
  onRepeat?: (call: Asked) => Asked;
}

/** A pool that is left alone for longer may be scaling to zero, and asking would wake it. */
const IN_USE_MS = 60_000;

/** An account's calls to workers. Each goes to its pool, or else to the one worker at WORKER_URL. */
export class WorkerCalls {
  readonly #env: Env;
  readonly #connections = new Connections();
  readonly #timeouts = new Timeouts();
  readonly #senders = new Map<string, CallSender>();
  #parsed: WorkerSettings | undefined;
  #attempts = 0;

  constructor(env: Env) {
    this.#env = env;
  }

  async call<Asked extends Call>(
    id: string,
    call: Asked,
    signal?: AbortSignal,
    { onHeartbeat, onRepeat }: Hooks<Asked> = {},
  ): Promise<Answers[Asked["type"]]> {
    const workers = this.#linksTo(poolOf(call, this.#settings.WORKER_POOLS));
    if (!workers) return this.#alone(roleOf(call)).call(id, call, signal, onHeartbeat);

    const errand = { id, signal, isRepeatable: isRepeatable(call), waitSeconds: this.#settings.WORKER_WAIT_SECONDS };
    const send = (part: Asked): Promise<Answers[Asked["type"]]> => {
      let sent: Asked | undefined;
      return withFailover(ranked(workers, affinityOf(part) ?? id), errand, async (worker) => {
        sent = sent ? (onRepeat?.(sent) ?? sent) : withDownloads(part);
        // An id of its own, or cancelling an attempt that was given up could stop its successor.
        const answer = await this.#senderTo(worker.url, true).call(`${id}/${this.#attempts++}`, sent, signal);
        refuseUnlike(answer, worker, workers);
        return answer;
      });
    };
    // The edge keeps the hold alive itself, through waits and silences that it bounds itself.
    const stopHeartbeat = onHeartbeat && this.#timeouts.every(HEARTBEAT_MS, onHeartbeat);
    try {
      if (call.type !== "score") return await send(call);
      const sendPart = send as unknown as Parameters<typeof scoreInParts>[2];
      return (await scoreInParts(call, workers, sendPart)) as Answers[Asked["type"]];
    } finally {
      stopHeartbeat?.();
    }
  }

  /** It can fail over only until its headers have come. */
  async stream(id: string, body: string): Promise<Response> {
    const workers = this.#linksTo(this.#settings.WORKER_POOLS.verifiers);
    if (!workers) return this.#alone("verifiers").link.stream(body);
    const errand = { id, signal: undefined, isRepeatable: true, waitSeconds: this.#settings.WORKER_WAIT_SECONDS };
    return withFailover(ranked(workers, id), errand, (worker) => worker.stream(body));
  }

  /** Of the worker at WORKER_URL, and of those in pools that this account is using. */
  async statuses(): Promise<WorkerStatus[]> {
    const ask = async (link: WorkerLink): Promise<WorkerStatus> => (await link.control("/status")).json();
    const links = [...this.#senders.values()].map(({ link }) => link);
    const inUse = links.filter((link) => link.isPooled && link.wasHeardWithin(IN_USE_MS));
    const asking = inUse.map((link) => ask(link).catch(() => []));
    const alone = this.#settings.WORKER_URL ? [ask(this.#alone("models").link)] : [];
    return (await Promise.all([...alone, ...asking])).flat();
  }

  /** Read at first use, so that a mistake in them stops only the routes that need a worker. */
  get #settings(): WorkerSettings {
    this.#parsed ??= workerSettings(this.#env);
    return this.#parsed;
  }

  #linksTo(urls: string[] | undefined): WorkerLink[] | undefined {
    return urls?.map((url) => this.#senderTo(url, true).link);
  }

  #alone(role: string): CallSender {
    const { WORKER_URL } = this.#settings;
    if (WORKER_URL) return this.#senderTo(WORKER_URL, false);
    const message = `No worker is set up for this. The operator must add a pool named "${role}" to WORKER_POOLS.`;
    throw new RequestError("worker_unavailable", message);
  }

  #senderTo(url: string, isPooled: boolean): CallSender {
    const key = `${isPooled} ${url}`;
    const sender =
      this.#senders.get(key) ??
      new CallSender(new WorkerLink(url, this.#settings.WORKER_TOKEN, this.#connections, isPooled));
    this.#senders.set(key, sender);
    return sender;
  }
}

/** A pool's worker may be new, with an empty cache. All that an account can name was pinned by the operator. */
function withDownloads<Asked extends Call>(call: Asked): Asked {
  return "may_download" in call ? { ...call, may_download: true } : call;
}
