import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { Limits } from "../language.ts";
import type { Interpreter } from "./interpreter.ts";

export interface Ending {
  overrun: "timeout" | "memory" | "output_limit" | null;
  /** Of the cells that ended by themselves, in the order of their start. A signal is negative. */
  exits: number[];
  charged_ms: number;
  used_ms: number;
  wall_ms: number;
  /** A script's standard output, or the report of the tests. */
  output: string;
  errorTail: string;
}

type Header = Omit<Ending, "overrun"> & {
  overrun: Ending["overrun"] | "starved";
  was_killed: boolean;
  sizes: number[];
};

/**
 * Root builds the sandbox and gives up its rights inside it, so that an interpreter in root's home can be used.
 * In a container, root may lack the right to do that, and has to ask as nobody does.
 */
export type Launch = "as root" | "as nobody" | "as the user";

const NOBODY = 65_534;
const PACKAGE = "rewardline_sandbox";
const VARIABLES = {
  HOME: "/tmp",
  PYTHONPATH: "/rewardline",
  PYTHONHASHSEED: "0",
  PYTHONUTF8: "1",
  // Each of these would take threads and address space by the machine's count of cores.
  OMP_NUM_THREADS: "1",
  OPENBLAS_NUM_THREADS: "1",
  MKL_NUM_THREADS: "1",
  MALLOC_ARENA_MAX: "1",
};

function bubblewrapArguments({ executable, readable }: Interpreter, launch: Launch): string[] {
  const shown = (source: string, target: string): string[] => ["--dir", dirname(target), "--ro-bind", source, target];
  return [
    ...(launch === "as root"
      ? ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
      : ["--unshare-user"]),
    ...["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
    ...[
      "--hostname",
      "sandbox",
      "--die-with-parent",
      "--new-session",
      "--proc",
      "/proc",
      "--dev",
      "/dev",
      "--dir",
      "/tmp",
    ],
    ...readable.flatMap((path) => shown(path, path)),
    ...shown(fileURLToPath(new URL(PACKAGE, import.meta.url)), `/rewardline/${PACKAGE}`),
    ...["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"],
    ...[executable, "-s", "-B", "-m", PACKAGE],
  ];
}

/** Python under bubblewrap, which does one run at a time. `__main__.py` is the other end. */
export class Supervisor {
  isUsable = true;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #chunks: AsyncIterator<Buffer>;
  readonly #closed: Promise<unknown>;
  #unread: Buffer = Buffer.alloc(0);
  #complaint = "";

  constructor(interpreter: Interpreter, launch: Launch) {
    this.#child = spawn("bwrap", bubblewrapArguments(interpreter, launch), {
      env: { ...VARIABLES, PATH: process.env.PATH },
      ...(launch === "as nobody" && { uid: NOBODY, gid: NOBODY }),
    });
    this.#chunks = this.#child.stdout[Symbol.asyncIterator]();
    this.#child.stdin.on("error", () => {});
    this.#child.stderr.on("data", (chunk: Buffer) => {
      this.#complaint = `${this.#complaint}${chunk}`.slice(-1000);
    });
    this.#child.on("error", (error: NodeJS.ErrnoException) => {
      this.#complaint = error.code === "ENOENT" ? "bwrap is not on PATH" : error.message;
    });
    this.#closed = new Promise((resolve) => this.#child.on("close", resolve)).then(() => {
      this.isUsable = false;
    });
  }

  /** Throws when the run says nothing about the program. */
  async run(
    kind: "input" | "plan" | "assertions",
    parts: [job: string, stdin: string],
    given: Limits,
  ): Promise<Ending> {
    const { timeout_ms, total_timeout_ms, memory_mb, max_processes, max_output_bytes } = given;
    const limits = { timeout_ms, total_timeout_ms, memory_mb, max_processes, max_output_bytes };
    const bodies = parts.map((part) => Buffer.from(part));
    const request = Buffer.from(JSON.stringify({ kind, limits, sizes: bodies.map(({ length }) => length) }));
    const length = Buffer.alloc(4);
    length.writeUInt32LE(request.length);
    this.#child.stdin.write(Buffer.concat([length, request, ...bodies]));

    const header: Header = JSON.parse(`${await this.#read((await this.#read(4)).readUInt32LE())}`);
    const output = `${await this.#read(header.sizes[0] ?? 0)}`;
    const errorTail = `${await this.#read(header.sizes[1] ?? 0)}`;
    if (header.was_killed || header.overrun === "starved")
      throw new SandboxFailure("a run was killed or starved from outside");
    return { ...header, overrun: header.overrun, output, errorTail };
  }

  stop(): void {
    this.isUsable = false;
    this.#child.kill("SIGKILL");
  }

  async #read(bytes: number): Promise<Buffer> {
    const chunks = [this.#unread];
    for (let held = this.#unread.length; held < bytes; ) {
      const { done, value } = await this.#chunks.next().catch(() => ({ done: true, value: undefined }) as const);
      if (done) {
        await this.#closed;
        throw new SandboxFailure(this.#complaint.trim().split("\n").at(-1) || "it ended without a word");
      }
      chunks.push(value);
      held += value.length;
    }
    const all = chunks.length === 1 ? this.#unread : Buffer.concat(chunks);
    this.#unread = all.subarray(bytes);
    return all.subarray(0, bytes);
  }
}

export class SandboxFailure extends Error {
  override readonly name = "SandboxFailure";
}
