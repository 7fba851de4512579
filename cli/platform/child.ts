import { type ChildProcess, fork } from "node:child_process";
import { STRIPE_PREFIX } from "./stripe-variables.ts";

const STOP_GRACE_MS = 3000;
const SECRETS = ["REWARDLINE_API_KEY", "REWARDLINE_WORKER_TOKEN"];
const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** A part of the platform in its own process. It reports its URL when it is ready, and ends when its parent does. */
export class Child {
  readonly url: Promise<string>;
  readonly exited: Promise<void>;
  readonly #process: ChildProcess;

  constructor(name: string, entry: string, variables: Record<string, string>) {
    // A part gets the secrets that it needs in `variables`, and inherits none.
    const inherited = Object.entries(process.env).filter(
      ([variable]) => !SECRETS.includes(variable) && !variable.startsWith(STRIPE_PREFIX),
    );
    this.#process = fork(new URL(entry, import.meta.url), {
      env: { ...Object.fromEntries(inherited), ...variables },
      execArgv: [],
      // Standard output is kept for results.
      stdio: ["ignore", 2, 2, "ipc"],
      // A group of its own lets its children be ended too, even after it has crashed.
      detached: HAS_PROCESS_GROUPS,
    });
    this.exited = new Promise<unknown>((resolve) => this.#process.once("exit", resolve).once("error", resolve)).then(
      () => this.#kill(),
    );
    this.url = new Promise((resolve, reject) => {
      this.#process.once("message", resolve);
      void this.exited.then(() => reject(new Error(`The ${name} stopped before it was ready.`)));
    });
  }

  async stop(): Promise<void> {
    if (this.#process.connected) this.#process.disconnect();
    await this.#endWithin(STOP_GRACE_MS);
  }

  /** Lets a worker finish what it has begun. */
  async terminate(drainMs: number): Promise<void> {
    this.#process.kill("SIGTERM");
    await this.#endWithin(drainMs + STOP_GRACE_MS);
  }

  async #endWithin(limitMs: number): Promise<void> {
    const timer = setTimeout(() => this.#kill(), limitMs);
    await this.exited;
    clearTimeout(timer);
  }

  #kill(): void {
    const { pid } = this.#process;
    try {
      if (pid && HAS_PROCESS_GROUPS) process.kill(-pid, "SIGKILL");
      else this.#process.kill("SIGKILL");
    } catch {
      // Nothing was left of the group.
    }
  }
}
