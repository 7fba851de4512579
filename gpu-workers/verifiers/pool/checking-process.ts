import { type ChildProcess, fork } from "node:child_process";
import type { Readable } from "node:stream";
import { RequestError, ResultError } from "../../../shared/errors.ts";
import { type Job, type Replies, type Reply, type Request, SIGNS, WATCHDOG_FD } from "./protocol.ts";

/** A process that is frozen uses no CPU time, and so would never overrun. */
const SILENCE_MS = 30_000;
/** QuickJS recurses on this stack. It fits the 8 MiB that systems usually give a process. */
const STACK_KIB = 7000;

/** The process was ended for using too much of something. */
export class Overrun extends Error {
  readonly resource: "time" | "memory";
  readonly wasPreparing: boolean;

  constructor(resource: Overrun["resource"], wasPreparing: boolean) {
    super(`It ran out of ${resource}.`);
    this.resource = resource;
    this.wasPreparing = wasPreparing;
  }
}

/** The process died or failed, which says nothing about the input. */
export class Crash extends Error {}

/** The worker's end of one process of the pool. */
export class CheckingProcess {
  prepared: Job | undefined;
  isUsable = true;
  readonly #child: ChildProcess;
  #settle: ((outcome: Reply | Error) => void) | undefined;

  constructor(python: string) {
    this.#child = fork(new URL("./verifiers/main.js", import.meta.url), [python], {
      // It reads users' text and runs their code, so it gets none of the worker's secrets.
      env: { PATH: process.env.PATH, HOME: process.env.HOME, PYENV_VERSION: process.env.PYENV_VERSION, TZ: "UTC" },
      // The watchdog's limit must come before the heap's, which would look like a crash.
      execArgv: ["--max-old-space-size=4096", `--stack-size=${STACK_KIB}`],
      stdio: ["ignore", "ignore", "ignore", "ipc", "pipe"],
    });
    let lastSign = "";
    const silence = setTimeout(() => this.kill(), SILENCE_MS).unref();
    (this.#child.stdio[WATCHDOG_FD] as Readable | undefined)?.on("data", (signs: Buffer) => {
      lastSign = signs.toString().at(-1) ?? "";
      silence.refresh();
    });
    this.#child.on("message", (reply: Reply) => this.#settle?.(reply));
    this.#child.on("error", () => this.kill());
    this.#child.on("exit", () => {
      this.isUsable = false;
    });
    this.#child.on("close", (code, signal) => {
      clearTimeout(silence);
      this.isUsable = false;
      const sign = lastSign.toLowerCase();
      const resource = sign === SIGNS.time ? "time" : sign === SIGNS.memory && "memory";
      this.#settle?.(
        resource ? new Overrun(resource, sign !== lastSign) : new Crash(`it ended with ${signal ?? code}`),
      );
    });
  }

  /** Rejects with a ResultError, a RequestError, an Overrun or a Crash. */
  async ask<Asked extends Request>(request: Asked): Promise<Replies[Asked["kind"]]> {
    if (!this.isUsable) throw new Crash("it ended between two requests");
    const reply = await new Promise<Reply | Error>((settle) => {
      this.#settle = settle;
      this.#child.send(request);
    });
    if (reply instanceof Error) throw reply;
    if ("refused" in reply || ("failed" in reply && reply.wasPreparing)) this.prepared = undefined;
    if ("failed" in reply) throw new ResultError(reply.failed.code, reply.failed.message);
    if ("refused" in reply) throw new RequestError(reply.refused.code, reply.refused.message, reply.refused.param);
    if ("crashed" in reply || (reply.isWorn && request.kind === "check")) this.kill();
    if ("crashed" in reply) throw new Crash(reply.crashed);
    return reply.done as Replies[Asked["kind"]];
  }

  kill(): void {
    this.isUsable = false;
    this.#child.kill("SIGKILL");
  }
}
