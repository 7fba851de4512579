import { type ChildProcess, fork } from "node:child_process";
import { RequestError } from "../../shared/errors.ts";
import type { FileAnswers, FileCall, StreamCall } from "../../shared/file-protocol.ts";
import { Turns } from "../fairness/turns.ts";
import { ALIVE, type FromProcess, type ToProcess } from "./protocol.ts";

type Answer = FileAnswers[keyof FileAnswers];

const HEAP_MIB = 1024;
/** Measuring holds up to 2 KB a score, so a large evaluation gets a larger process, which ends with its call. */
const LARGE = { scores: 250_000, heapMib: 4096 };
/** A damaged Parquet page can keep its decoder in a loop. */
const STUCK_MS = 120_000;
/** Bootstraps give no sign of life while they run. */
const MEASURING_MS = 1_800_000;
const WIDTH = 2;
const IDLE_MS = 60_000;

/**
 * Runs each call on files in a process of its own. Parsing would hold up the scoring in this one, a file that takes
 * too much memory fails alone, and a kill is all that cancelling takes.
 */
export class FileProcesses {
  readonly #allowsPrivate: boolean;
  /** Streams go at their readers' pace, so they queue apart. Pages queue with them, so that no batch holds one up. */
  readonly #turns = { calls: new Turns(WIDTH), streams: new Turns(2 * WIDTH) };
  /** With the timer that ends each. */
  readonly #idle = new Map<ChildProcess, NodeJS.Timeout>();

  constructor(allowsPrivate: boolean) {
    this.#allowsPrivate = allowsPrivate;
  }

  async answer(call: FileCall, signal: AbortSignal): Promise<Answer> {
    const turns = call.type === "page" ? this.#turns.streams : this.#turns.calls;
    return (await this.#run(call, turns, signal).next()).value as Answer;
  }

  /** The process waits while its chunks are not taken. */
  stream(call: StreamCall, signal: AbortSignal): AsyncIterable<Uint8Array> {
    return this.#run(call, this.#turns.streams, signal);
  }

  async *#run(
    call: FileCall | StreamCall,
    turns: Turns,
    signal: AbortSignal,
  ): AsyncGenerator<Uint8Array, Answer | undefined> {
    const endTurn = await turns.take(call.account, signal);
    const isLarge = call.type === "measure" && call.scores > LARGE.scores;
    const child = isLarge ? this.#start(LARGE.heapMib) : this.#take();
    let isDone = false;
    try {
      let reply = await ask(child, { call, allowsPrivate: this.#allowsPrivate }, signal);
      for (; "chunk" in reply; reply = await ask(child, "more", signal)) yield reply.chunk;
      if ("error" in reply) throw new RequestError(reply.error.code, reply.error.message, reply.error.param);
      isDone = true;
      return reply.answer;
    } finally {
      endTurn();
      if (isDone && !isLarge && this.#idle.size < WIDTH)
        this.#idle.set(
          child,
          setTimeout(() => this.#end(child), IDLE_MS),
        );
      else this.#end(child);
    }
  }

  #take(): ChildProcess {
    for (const [child, timer] of this.#idle) {
      clearTimeout(timer);
      this.#idle.delete(child);
      if (child.connected) return child;
    }
    return this.#start(HEAP_MIB);
  }

  #start(heapMib: number): ChildProcess {
    const child = fork(new URL("./files/main.js", import.meta.url), {
      env: { ...process.env, REWARDLINE_WORKER: undefined },
      execArgv: [`--max-old-space-size=${heapMib}`],
      serialization: "advanced",
    });
    // A failure to start or to send is also an end, which `ask` reports.
    return child.on("error", () => this.#end(child));
  }

  #end(child: ChildProcess): void {
    this.#idle.delete(child);
    child.kill("SIGKILL");
  }
}

function ask(child: ChildProcess, message: ToProcess, signal: AbortSignal): Promise<FromProcess> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    if (!child.connected) throw stopped(child);
    function settle(reply: FromProcess | Error): void {
      clearTimeout(timer);
      child.off("message", hear).off("close", fail);
      signal.removeEventListener("abort", fail);
      if (reply instanceof Error) reject(reply);
      else resolve(reply);
    }
    const stuck = "Reading it made no progress for minutes, so it is probably damaged. Save it again.";
    const patienceMs = message !== "more" && message.call.type === "measure" ? MEASURING_MS : STUCK_MS;
    const timer = setTimeout(() => settle(new RequestError("invalid_request", stuck)), patienceMs);
    const hear = (reply: FromProcess | typeof ALIVE): unknown => (reply === ALIVE ? timer.refresh() : settle(reply));
    const fail = (): void => settle(signal.aborted ? signal.reason : stopped(child));
    child.on("message", hear).on("close", fail);
    signal.addEventListener("abort", fail);
    child.send(message);
  });
}

/** V8 aborts when its heap is full. */
function stopped({ signalCode }: ChildProcess): RequestError {
  if (signalCode !== "SIGABRT") return new RequestError("worker_unavailable", "The worker's reader stopped. Retry.");
  const message = "It takes more memory than a reader has. Split the dataset, or save it as JSON Lines.";
  return new RequestError("limit_exceeded", message);
}
