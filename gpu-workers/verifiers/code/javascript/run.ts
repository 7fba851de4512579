import { z } from "zod";
import { formatCount } from "../../../../shared/limits.ts";
import { cpuMs } from "../../pool/deadline.ts";
import type { Host } from "../../verifier.ts";
import type { Limits } from "../language.ts";
import { Stop } from "./engine.ts";
import { freshMachine, type Machine, type Role } from "./machine.ts";
import type { Channel, GuestRequest } from "./protocol.ts";

/** The engine cannot be stopped inside one of its own functions. This long after the limit, the pool ends it. */
const BACKSTOP_MS = 3000;

const textSchema = z.string();
const endingSchema = z.object({
  status: z.enum(["passed", "failed", "error", "exited"]),
  message: z.string().default(""),
});
const localeSchema = z.tuple([
  z.union([z.number(), z.tuple([z.string(), z.string()])]),
  z.union([z.string(), z.array(z.string())]).nullable(),
  z.looseObject({}).nullable(),
]);

/** A program can spoil the code that writes its messages, so none is trusted. */
function read<Schema extends z.ZodType>(schema: Schema, json: string): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    throw new Stop("error", "The program broke the built-in objects that its sandbox needs.");
  }
}

/** QuickJS has no locales, and would sort "B" before "a". An empty reply says that the options are wrong. */
function inLocale([subject, locales, options]: z.output<typeof localeSchema>): string {
  try {
    return typeof subject === "number"
      ? subject.toLocaleString(locales ?? "en-US", options ?? undefined)
      : String(subject[0].localeCompare(subject[1], locales ?? "en-US", options ?? undefined));
  } catch {
    return "";
  }
}

/** The guests of one run, with their clock, output and event loop. Sleep is counted, but not waited for. */
export class Run {
  readonly stdout: string[] = [];
  readonly #host: Host;
  readonly #limits: Limits;
  readonly #machines = new Map<Role, Machine>();
  #startedAt = cpuMs();
  #sleptMs = 0;
  #lapStartMs = 0;
  #polledAt = 0;
  #outputBytes = 0;

  constructor(host: Host, limits: Limits) {
    this.#host = host;
    this.#limits = limits;
  }

  get elapsedMs(): number {
    return cpuMs() - this.#startedAt + this.#sleptMs;
  }

  /** Every guest is added before any runs, so that the clock starts after the last. */
  async add(role: Role, hearMore: Channel<string> = () => ""): Promise<Machine> {
    this.#host.renewDeadline(this.#limits.timeout_ms + BACKSTOP_MS);
    const machine = await freshMachine(role, this.#limits.memory_mb, {
      hear: (subject, text) => this.#hear(role, subject as GuestRequest, text) ?? hearMore(subject, text),
      poll: () => this.#poll(),
    });
    this.#machines.set(role, machine);
    this.#startedAt = cpuMs();
    return machine;
  }

  /** Gives what comes next a whole `timeout_ms`, and returns the time since the last lap. */
  lap(): number {
    this.#checkTime();
    this.#host.renewDeadline(this.#limits.timeout_ms + BACKSTOP_MS);
    const ms = this.lapMs;
    this.#lapStartMs += ms;
    return ms;
  }

  get lapMs(): number {
    return this.elapsedMs - this.#lapStartMs;
  }

  /** Runs promises' jobs and timers until `isOver`, or until nothing is left to run. */
  loop(isOver: () => boolean): void {
    const machines = [...this.#machines.values()];
    for (;;) {
      while (machines.some((machine) => machine.runJobs())) this.#checkTime();
      if (isOver()) return;
      const dues = machines.map((machine) => Number(machine.ask("due") || Number.NaN));
      const due = Math.min(...dues.filter(Number.isFinite));
      const next = machines[dues.indexOf(due)];
      if (!next || due === Number.POSITIVE_INFINITY) return;
      const { timeout_ms } = this.#limits;
      this.#sleptMs += Math.max(0, Math.min(due - this.#sleptMs, timeout_ms + 1 - this.lapMs));
      this.#checkTime();
      next.ask("fire");
    }
  }

  /** Reading the CPU time is a system call, so it is done once in a millisecond. */
  #poll(): void {
    const now = performance.now();
    if (now - this.#polledAt < 1) return;
    this.#polledAt = now;
    this.#checkTime();
  }

  #checkTime(): void {
    const { timeout_ms, total_timeout_ms } = this.#limits;
    const now = this.elapsedMs;
    if (now - this.#lapStartMs > timeout_ms)
      throw new Stop("timeout", `It took more than ${formatCount(timeout_ms)} ms.`);
    if (now > total_timeout_ms) throw new Stop("timeout", "The time for all the tests ran out.");
  }

  #hear(role: Role, subject: GuestRequest, text: string): string | undefined {
    switch (subject) {
      case "stdout":
      case "stderr":
        return this.#print(subject, read(textSchema, text));
      case "elapsed":
        return String(this.elapsedMs);
      case "slept":
        return String(this.#sleptMs);
      case "locale":
        return inLocale(read(localeSchema, text));
      case "peer":
        return this.#machines.get(role === "tests" ? "program" : "tests")?.ask("peer", text) ?? "";
      case "stop": {
        const { status, message } = read(endingSchema, text);
        this.#checkTime();
        throw new Stop(status, message);
      }
      default:
        return undefined;
    }
  }

  #print(stream: "stdout" | "stderr", text: string): string {
    const { max_output_bytes } = this.#limits;
    this.#outputBytes += Buffer.byteLength(text);
    if (this.#outputBytes > max_output_bytes) {
      throw new Stop("output_limit", `It printed more than ${formatCount(max_output_bytes)} bytes.`);
    }
    if (stream === "stdout" && text) this.stdout.push(text);
    return "";
  }
}
