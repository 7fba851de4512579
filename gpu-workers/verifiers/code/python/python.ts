import { constants } from "node:os";
import { formatCount } from "../../../../shared/limits.ts";
import { brokenReference, type Host } from "../../verifier.ts";
import type { AssertionRun, Assertions, Language, Limits, Outcome } from "../language.ts";
import { sandboxOf } from "./sandbox.ts";
import { type Ending, SandboxFailure } from "./supervisor.ts";

type Verdict = Omit<Outcome, "time_ms">;

/** A line of the report that judge.py writes. */
type Event = Partial<Outcome> & {
  plan?: string[];
  broken?: string;
  loading?: boolean;
  begin?: number;
  end?: number;
  setup?: Verdict;
  gone?: true;
  paused?: true;
  /** The tests have run to their end, and there were this many. */
  count?: number;
};

/** Tests may import a large library, which is no program's fault. */
const LEAST_PLAN_MS = 5000;

export function language({ python }: Host): Language {
  let testCount = 0;
  async function judge(
    program: string | null,
    assertions: Assertions,
    decided: number[],
    limits: Limits,
  ): Promise<[Event[], Ending]> {
    const { tests, entryPoint: entry_point, stub } = assertions;
    const job = JSON.stringify({ program, tests, entry_point, stub, decided });
    const { supervisor } = await sandboxOf(python);
    const ending = await supervisor.run(program === null ? "plan" : "assertions", [job, ""], limits);
    const events = ending.output
      .split("\n")
      .slice(0, -1)
      .map((line): Event => JSON.parse(line));
    const broken = events.at(-1)?.broken;
    if (broken) throw brokenReference(broken);
    return [events, ending];
  }

  return {
    async plan(assertions, limits) {
      const ms = Math.max(limits.timeout_ms, LEAST_PLAN_MS);
      const total_timeout_ms = Math.max(limits.total_timeout_ms, ms);
      const [events, ending] = await judge(null, assertions, [], { ...limits, timeout_ms: ms, total_timeout_ms });
      const names = events.at(-1)?.plan;
      if (!names)
        throw brokenReference(`The tests end by themselves (${ending.overrun ?? `status ${ending.exits[0]}`}).`);
      testCount = names.length;
      return names;
    },
    async runAssertions(program, assertions, decided, limits) {
      const [events, ending] = await judge(program, assertions, decided, limits);
      if ((events.at(-1)?.count ?? 0) > testCount)
        throw brokenReference("Which tests there are depends on the program. Define them without it.");
      const undecided = new Set(Array(testCount).keys());
      for (const index of decided) undecided.delete(index);
      return {
        outcomes: outcomesOf(events, ending, [...undecided], limits),
        chargedMs: ending.charged_ms,
        usedMs: ending.used_ms,
      };
    },
    async runOnInput(program, input, limits) {
      const ending = await (await sandboxOf(python)).supervisor.run("input", [program, input], limits);
      const verdict =
        ending.overrun || ending.exits[0] !== 0 ? interruption(ending, limits) : { status: "passed" as const };
      return {
        ...verdict,
        time_ms: ending.wall_ms,
        stdout: ending.output,
        chargedMs: ending.charged_ms,
        usedMs: ending.used_ms,
      };
    },
  };
}

function outcomesOf(events: Event[], ending: Ending, undecided: number[], limits: Limits): AssertionRun["outcomes"] {
  const outcomes = new Map<number, Outcome>();
  let running: number | undefined;
  let spentMs = 0;
  for (const { begin, end, status = "error", time_ms = 0, message } of events) {
    running = end === undefined ? (begin ?? running) : undefined;
    spentMs += time_ms;
    // A test that is reached twice must pass both times.
    if (end !== undefined && (outcomes.get(end)?.status ?? "passed") === "passed")
      outcomes.set(end, { status, time_ms, message });
  }
  const last = events.at(-1);
  if (!last) throw new SandboxFailure("the tests did not start");
  const left = undecided.filter((index) => !outcomes.has(index));
  if (last.paused && !ending.overrun) return outcomes;
  if (last.count !== undefined && !ending.overrun) {
    for (const index of left)
      outcomes.set(index, { status: "error", time_ms: 0, message: "The tests never reach it." });
    return outcomes;
  }
  // What goes wrong outside a test fails all that are left, or else the last.
  const blamed = running === undefined ? (left.length > 0 ? left : undecided.slice(-1)) : [running];
  const verdict = last.setup ?? interruption(ending, limits);
  for (const [place, index] of blamed.entries()) {
    outcomes.set(index, { ...verdict, time_ms: place === 0 ? Math.max(0, ending.wall_ms - spentMs) : 0 });
  }
  return outcomes;
}

function interruption({ overrun, exits, errorTail }: Ending, limits: Limits): Verdict {
  const lastLine = errorTail.trimEnd().split("\n").at(-1) ?? "";
  const code = exits.at(-1) ?? 0;
  if (overrun === "timeout")
    return {
      status: overrun,
      message: `It took more than ${formatCount(Math.ceil(Math.min(limits.timeout_ms, limits.total_timeout_ms)))} ms.`,
    };
  if (overrun === "output_limit")
    return { status: overrun, message: `It printed more than ${formatCount(limits.max_output_bytes)} bytes.` };
  if (overrun === "memory" || /^(\S+\.)?\w*MemoryError/.test(lastLine)) {
    return { status: "memory", message: `It needs more than ${formatCount(limits.memory_mb)} MiB.` };
  }
  const signal = Object.entries(constants.signals).find(([, number]) => number === -code)?.[0];
  if (signal) return { status: "error", message: `It crashed with ${signal}.` };
  if (code === 0) return { status: "exited", message: "It exited before the test was over." };
  return { status: "error", message: lastLine || `It exited with status ${code}.` };
}
