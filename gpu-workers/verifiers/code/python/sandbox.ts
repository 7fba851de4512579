import { messageOf, RequestError } from "../../../../shared/errors.ts";
import { findInterpreter, type Interpreter } from "./interpreter.ts";
import { type Launch, Supervisor } from "./supervisor.ts";

const TRIAL_LIMITS = {
  timeout_ms: 5000,
  total_timeout_ms: 5000,
  memory_mb: 512,
  max_processes: 3,
  max_output_bytes: 4096,
};
/** The limit on processes is the one that a kernel can ignore, or count across sandboxes, without an error. */
const TRIAL = `import os, signal
started = 0
try:
    while started < 5:
        os.fork() or signal.pause()
        started += 1
except OSError:
    print(started)`;

let current: Promise<{ supervisor: Supervisor; interpreter: Interpreter }> | undefined;

/** This process's sandbox, which is started and tried at first use. */
export async function sandboxOf(python: string): Promise<Awaited<NonNullable<typeof current>>> {
  const last = await current?.catch(() => undefined);
  if (last?.supervisor.isUsable) return last;
  current = start(python);
  return current;
}

export async function pythonEnvironment(python: string): Promise<string> {
  return (await sandboxOf(python)).interpreter.environment;
}

async function start(python: string): NonNullable<typeof current> {
  if (process.platform !== "linux") {
    throw unavailable(
      "its sandbox, bubblewrap, needs Linux",
      "Run the worker on Linux, in a virtual machine if need be",
    );
  }
  const interpreter = await findInterpreter(python).catch((error: unknown) => {
    const remedy = "Install Python 3.9 or later, or name one with --python or REWARDLINE_PYTHON";
    throw unavailable(`${python} does not run (${messageOf(error).split("\n")[0]?.slice(0, 200)})`, remedy);
  });
  const launches: Launch[] = process.getuid?.() === 0 ? ["as root", "as nobody"] : ["as the user"];
  const problems = new Set<string>();
  for (const launch of launches) {
    let supervisor: Supervisor | undefined;
    try {
      supervisor = new Supervisor(interpreter, launch);
      const { output, errorTail } = await supervisor.run("input", [TRIAL, ""], TRIAL_LIMITS);
      if (output === `${TRIAL_LIMITS.max_processes - 1}\n`) return { supervisor, interpreter };
      problems.add(errorTail.trim().split("\n").at(-1) || "the limit on processes does not hold");
    } catch (error) {
      problems.add(messageOf(error));
    }
    supervisor?.stop();
  }
  const remedy =
    "Install bubblewrap (apt install bubblewrap) on Linux 5.14 or later, and allow user namespaces: on Ubuntu 24.04, " +
    "sysctl kernel.apparmor_restrict_unprivileged_userns=0; in Docker, --security-opt seccomp=unconfined, " +
    "apparmor=unconfined and systempaths=unconfined";
  throw unavailable(`its sandbox does not start (${[...problems].join("; ")})`, remedy);
}

function unavailable(cause: string, remedy: string): RequestError {
  return new RequestError(
    "sandbox_unavailable",
    `Python is never run unconfined, and ${cause}. ${remedy}.`,
    "scorer.language",
  );
}
