import { type ChildProcess, fork } from "node:child_process";
import type { Command, Program, Release, Reply, Run, RunOutput } from "../inference/protocol.ts";

/** The runtime reported an error, as opposed to dying. */
export class RuntimeRefusal extends Error {}

/** One model's process, as the engine drives it: one command at a time. */
export class InferenceProcess {
  /** Resolves, with the reason, once the process is gone. */
  readonly exited: Promise<string>;
  readonly #child: ChildProcess;
  #pending: { resolve(output: RunOutput): void; reject(error: Error): void } | undefined;
  #exitReason: string | undefined;

  constructor(entry: URL) {
    this.#child = fork(entry, {
      serialization: "advanced",
      execArgv: ["--expose-gc"],
      // CUDA would otherwise multiply float32 with ten bits of it.
      env: { ...process.env, ORT_DISABLE_TELEMETRY: "1", NVIDIA_TF32_OVERRIDE: "0" },
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    this.#child.on("message", (reply: Reply) => {
      if ("output" in reply) this.#pending?.resolve(reply.output);
      else this.#pending?.reject(new RuntimeRefusal(reply.failure));
    });
    this.exited = new Promise<string>((resolve) => {
      this.#child.on("exit", (code, signal) => resolve(`the process ended with ${signal ?? `the status ${code}`}`));
      this.#child.on("error", (error) => resolve(error.message));
    }).then((reason) => {
      this.#exitReason = reason;
      this.#pending?.reject(new Error(reason));
      return reason;
    });
  }

  async load(program: Program, threads: number): Promise<void> {
    await this.#ask({ type: "load", program, threads });
  }

  run({ segments, pastCapacity }: Run): Promise<RunOutput> {
    return this.#ask({ type: "run", segments, pastCapacity });
  }

  release(release: Release): void {
    this.#send({ type: "release", ...release });
  }

  /** It holds nothing that needs saving, and would not see a gentler signal during a run. */
  async stop(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.exited;
  }

  #ask(command: Command): Promise<RunOutput> {
    if (this.#exitReason) return Promise.reject(new Error(this.#exitReason));
    return new Promise((resolve, reject) => {
      this.#pending = { resolve, reject };
      this.#send(command);
    });
  }

  #send(command: Command): void {
    // A write fails only when the process has died, which the exit event reports.
    this.#child.send(command, () => {});
  }
}
