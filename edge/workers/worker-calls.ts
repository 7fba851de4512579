import { RequestError } from "../../shared/errors.ts";
import { splitLines } from "../../shared/lines.ts";
import { Pacer } from "../../shared/pacer.ts";
import type { AnswerLine, Answers, Call, CallLine, CancelRequest } from "../../shared/worker-protocol.ts";
import type { Env } from "../env.ts";
import { SILENCE_MS, workerFetch, workerUnavailable } from "./worker-fetch.ts";

interface Pending {
  resolve(answer: Answers[keyof Answers]): void;
  reject(error: unknown): void;
  onHeartbeat: (() => void) | undefined;
}

/** Of the six connections that may await headers, these leave room for D1 and for cancellations. */
const MAX_SENDING = 2;
const SEND_GAP_MS = 20;

/**
 * An account's calls to the worker. Those that arrive close together leave in one request, and each is answered
 * without waiting for the rest. A lone call waits for nothing.
 */
export class WorkerCalls {
  readonly #env: Env;
  readonly #pending = new Map<string, Pending>();
  readonly #unsent = new Map<string, string>();
  /** Calls that the worker has, and whose callers have left. */
  readonly #abandoned = new Set<string>();
  readonly #pacer = new Pacer(
    SEND_GAP_MS,
    () => 2 * this.#unsent.size >= this.#pending.size,
    () => void this.#send(),
  );
  #sending = 0;
  #isCancelling = false;

  constructor(env: Env) {
    this.#env = env;
  }

  /** `onHeartbeat` is called about every ten seconds while the worker is alive and has the call. */
  call<Asked extends Call>(
    id: string,
    call: Asked,
    signal?: AbortSignal,
    onHeartbeat?: () => void,
  ): Promise<Answers[Asked["type"]]> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      this.#pending.set(id, { resolve, reject, onHeartbeat } as Pending);
      this.#unsent.set(id, JSON.stringify({ id, call } satisfies CallLine));
      signal?.addEventListener("abort", () => {
        const pending = this.#take(id);
        pending?.reject(signal.reason);
        if (pending && !this.#unsent.delete(id)) this.#cancel([id]);
      });
      this.#pacer.nudge();
    });
  }

  async #send(): Promise<void> {
    if (this.#sending >= MAX_SENDING || this.#unsent.size === 0) return;
    const ids = [...this.#unsent.keys()];
    const silence = new AbortController();
    const listen = (): ReturnType<typeof setTimeout> => setTimeout(() => silence.abort(), SILENCE_MS);
    let timer = listen();
    try {
      const response = await this.#post(silence.signal);
      // A cancellation may have reached the worker before the call that it names.
      this.#cancel(ids.filter((id) => !this.#pending.has(id)));
      for await (const line of splitLines(textOf(response))) {
        if (line !== "") this.#deliver(JSON.parse(line));
        else {
          clearTimeout(timer);
          timer = listen();
          for (const id of ids) this.#pending.get(id)?.onHeartbeat?.();
        }
      }
    } catch {
      // Whatever went wrong, the calls that are left get the same answer below.
    }
    clearTimeout(timer);
    for (const id of ids) this.#take(id)?.reject(workerUnavailable());
  }

  #post(signal: AbortSignal): Promise<Response> {
    const body = [...this.#unsent.values()].join("\n");
    this.#unsent.clear();
    this.#sending++;
    return workerFetch(this.#env, "/calls", { method: "POST", body, signal }).finally(() => {
      this.#sending--;
      if (this.#unsent.size > 0) this.#pacer.nudge();
    });
  }

  #deliver(line: AnswerLine): void {
    const pending = this.#take(line.id);
    if ("answer" in line) pending?.resolve(line.answer);
    else pending?.reject(new RequestError(line.error.code, line.error.message, line.error.param));
  }

  #cancel(ids: string[]): void {
    for (const id of ids) this.#abandoned.add(id);
    if (this.#isCancelling || this.#abandoned.size === 0) return;
    const body = JSON.stringify({ ids: [...this.#abandoned] } satisfies CancelRequest);
    this.#abandoned.clear();
    this.#isCancelling = true;
    const next = (): void => {
      this.#isCancelling = false;
      this.#cancel([]);
    };
    // A worker that cannot be reached has lost the work anyway.
    workerFetch(this.#env, "/cancel", { method: "POST", body, signal: AbortSignal.timeout(SILENCE_MS) }).then(
      next,
      next,
    );
  }

  #take(id: string): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    return pending;
  }
}

/** In workerd, a TextDecoderStream costs more than the rest of a small call. */
async function* textOf({ body }: Response): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of body ?? []) yield decoder.decode(chunk, { stream: true });
}
