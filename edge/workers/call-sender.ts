import { RequestError } from "../../shared/errors.ts";
import { splitLines } from "../../shared/lines.ts";
import { Pacer } from "../../shared/pacer.ts";
import { VERSION } from "../../shared/version.ts";
import type { AnswerLine, Answers, Call, CallLine, CancelRequest } from "../../shared/worker-protocol.ts";
import { WorkerUnavailable } from "./worker-fetch.ts";
import type { WorkerLink } from "./worker-link.ts";

interface Pending {
  resolve(answer: Answers[keyof Answers]): void;
  reject(error: unknown): void;
  onHeartbeat: (() => void) | undefined;
}

/** Fewer than there are connections for work, so that a frozen worker leaves one for the others. */
const MAX_SENDING = 2;
const SEND_GAP_MS = 20;
/** Calls that each fit through a proxy must not be refused together. Cloud Run's takes 32 MiB. */
const MAX_JOINED_CHARACTERS = 2 ** 22;

/**
 * An account's calls to one worker. Those that arrive close together leave in one request, and each is answered
 * without waiting for the rest. A lone call waits for nothing.
 */
export class CallSender {
  readonly link: WorkerLink;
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

  constructor(link: WorkerLink) {
    this.link = link;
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
      this.#unsent.set(id, JSON.stringify({ id, version: VERSION, call } satisfies CallLine));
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
    const silence = new AbortController();
    let ids: string[] = [];
    let stopListening: (() => void) | undefined;
    const listen = (): void => {
      stopListening?.();
      stopListening = this.link.abortAfterSilence(silence);
    };
    const isAnyAwaited = (): boolean => ids.some((id) => this.#pending.has(id));
    let failure: unknown;
    try {
      const response = await this.#post(silence.signal, (sent) => {
        ids = sent;
        listen();
      });
      // A cancellation may have reached the worker before the call that it names.
      this.#cancel(ids.filter((id) => !this.#pending.has(id)));
      for await (const line of splitLines(textOf(response))) {
        this.link.heard();
        if (line !== "") this.#deliver(JSON.parse(line));
        // Behind a load balancer a cancellation may reach another replica, but hanging up reaches this one.
        else if (!isAnyAwaited()) silence.abort();
        else {
          listen();
          for (const id of ids) this.#pending.get(id)?.onHeartbeat?.();
        }
      }
    } catch (error) {
      failure = error;
    }
    stopListening?.();
    if (!isAnyAwaited()) return;
    const error = this.link.failed(failure);
    for (const id of ids) this.#take(id)?.reject(new WorkerUnavailable(error.fate, error.message));
  }

  /** Takes the unsent calls once it has a connection. Nothing is sent if none is left by then. */
  #post(signal: AbortSignal, onSending: (ids: string[]) => void): Promise<Response | undefined> {
    this.#sending++;
    const post = async (): Promise<Response | undefined> => {
      const [ids, body] = this.#takeUnsent();
      if (this.link.isDown) for (const id of ids) this.#take(id)?.reject(new WorkerUnavailable("unsent"));
      if (this.link.isDown || ids.length === 0) return undefined;
      onSending(ids);
      return this.link.fetch("/calls", { method: "POST", body, signal }).catch((error: unknown) => {
        throw this.link.failed(error);
      });
    };
    return this.link.withConnection("work", post).finally(() => {
      this.#sending--;
      if (this.#unsent.size > 0) this.#pacer.nudge();
    });
  }

  /** The oldest call, and those after it that fit in its request. */
  #takeUnsent(): [ids: string[], body: string] {
    const [ids, lines]: [string[], string[]] = [[], []];
    let characters = 0;
    for (const [id, line] of this.#unsent) {
      characters += line.length;
      if (ids.length > 0 && characters > MAX_JOINED_CHARACTERS) break;
      this.#unsent.delete(id);
      ids.push(id);
      lines.push(line);
    }
    return [ids, lines.join("\n")];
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
    this.link.control("/cancel", { method: "POST", body }).then(next, next);
  }

  #take(id: string): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    return pending;
  }
}

/** In workerd, a TextDecoderStream costs more than the rest of a small call. */
async function* textOf(response: Response | undefined): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of response?.body ?? []) yield decoder.decode(chunk, { stream: true });
}
